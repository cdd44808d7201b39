// Side-by-side measurement, and the table that shows it.

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * The median of each contestant's samples. They take turns, in rotating order, so that noise hits all alike.
 * @param {number} rounds
 * @param {((round: number) => number | Promise<number>)[]} contestants
 */
export async function interleaved(rounds, contestants) {
  const samples = contestants.map(() => /** @type {number[]} */ ([]));
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < contestants.length; turn++) {
      const index = (round + turn) % contestants.length;
      samples[index].push(await contestants[index](round));
    }
  }
  return samples.map(median);
}

/**
 * Milliseconds for each of `calls` calls in a row.
 * @param {number} calls
 * @param {() => unknown} call
 */
export async function timeEach(calls, call) {
  const began = performance.now();
  for (let made = 0; made < calls; made++) await call();
  return (performance.now() - began) / calls;
}

/** @param {number} value */
export const figure = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

/** @param {string[]} cells */
export const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

/** @param {string[]} titles */
export function heading(...titles) {
  console.log();
  row(...titles);
  row(...titles.map(() => "---"));
}

/**
 * A row of times: the baseline's if there is one, then each of ours with how many times faster it is.
 * @param {string} label
 * @param {number | undefined} baseline
 * @param {(number | undefined)[]} ours
 */
export function comparison(label, baseline, ours) {
  /** @param {number | undefined} time */
  const cell = (time) =>
    time ? `${figure(time)}${baseline ? ` (${(baseline / time).toFixed(2)}x)` : ""}` : "";
  row(label, baseline ? figure(baseline) : "", ...ours.map(cell));
}
