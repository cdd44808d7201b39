import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { posixOnly, SAVED_FORMS, times, write } from "../support/files.js";
import { inProcess } from "../support/processes.js";
import { ago, at, HOUR, jsonLines, parseLines, project } from "./project.js";
import { run, start } from "./support.js";

const numbered = (count, from = 0) => times(count).map((n) => ({ n: from + n }));
const withLog = (entries) => project({ "log.jsonl": jsonLines(entries) });
const logged = (dir, ...args) => parseLines(run(dir, ["log", "--json", ...args]).stdout);

test("the table shows time, verdict, file, counts and duration", () => {
  const dir = project();
  const [timestamp, counts] = ["2026-03-01T14:05:09.000Z", { high: 1, med: 0, low: 12 }];
  const entries = [
    { timestamp, verdict: "concerns", file: join(dir, "cart.js"), counts, durationMs: 12_340 },
    { timestamp, level: "info", reason: "over the cap" },
    { timestamp: {}, verdict: [1], file: 7, counts: "x", durationMs: "y" },
  ];
  write(at(dir, "log.jsonl"), jsonLines(entries));
  assert.equal(
    run(dir, ["log"]).stdout,
    `TIME                 VERDICT       FILE      H/M/L     TOOK  REASON
2026-03-01 14:05:09  concerns      cart.js   1/0/12   12.3s
2026-03-01 14:05:09  info          -         -            -  over the cap
-                    [1]           7         -            -
`,
  );
  assert.deepEqual(logged(dir), entries);
});

test("the table fits the terminal, and keeps the end of a long path", () => {
  const file = `${"deep/".repeat(30)}上海.js`;
  const dir = withLog([
    { timestamp: ago(0), verdict: "none", file, durationMs: 85, reason: "r".repeat(300) },
  ]);
  for (const width of [50, 80, 140]) {
    const { stdout } = run(dir, ["log"], { env: { COLUMNS: `${width}` } });
    assert.match(stdout, /….*上海\.js .* 85ms/);
    for (const line of stdout.split("\n")) assert.ok(line.replace("上海", "four").length <= width, line);
  }
  assert.ok(run(dir, ["log"]).stdout.includes(file));
});

test("-n, --since and --file choose the entries", () => {
  const dir = project();
  const entries = times(100).map((n) => ({
    timestamp: ago((99.5 - n) * HOUR),
    file: join(dir, "src", n < 3 ? "rare.js" : "common.js"),
  }));
  write(at(dir, "log.jsonl"), jsonLines(entries));
  assert.deepEqual(logged(dir), entries.slice(-20));
  assert.deepEqual(logged(dir, "-n", "3"), entries.slice(-3));
  assert.deepEqual(logged(dir, "-n", "0"), []);
  assert.deepEqual(logged(dir, "--since", "2d"), entries.slice(-48));
  assert.deepEqual(logged(dir, "--since", entries[90].timestamp, "-n", "50"), entries.slice(90));
  assert.deepEqual(logged(dir, "--file", "src/rare.js", "-n", "2"), entries.slice(1, 3));
  fs.mkdirSync(join(dir, "src"));
  assert.deepEqual(logged(join(dir, "src"), "--file", "rare.js"), entries.slice(0, 3));
});

test("--file finds what was logged through a linked folder", posixOnly, () => {
  const dir = project();
  fs.symlinkSync(dir, `${dir}-link`);
  const entries = [{ file: join(`${dir}-link`, "a.js") }];
  write(at(dir, "log.jsonl"), jsonLines(entries));
  assert.deepEqual(logged(dir, "--file", "a.js"), entries);
});

test("an empty log and damaged lines are told on stderr", () => {
  const empty = run(project(), ["log"]);
  assert.deepEqual([empty.status, empty.stdout], [0, ""]);
  assert.match(empty.stderr, /^No entries in /);
  const damaged = run(project({ "log.jsonl": '{"n":0}\n{"n":\n{"n":1}\n' }), ["log", "--json"]);
  assert.deepEqual(parseLines(damaged.stdout), numbered(2));
  assert.match(damaged.stderr, /1 damaged line/);
});

/** Follows the log. `printed` waits for that many entries, and gives all there are. */
async function following(t, dir, ...args) {
  const follower = start(t, dir, ["log", "--follow", "--json", ...args]);
  await follower.until(({ stderr }) => stderr.includes("Following"));
  const printed = async (count) => {
    await follower.until(({ stdout }) => stdout.split("\n").length > count);
    return parseLines(follower.output.stdout);
  };
  return { ...follower, printed };
}

/** Appends with a limit so low that, past 1,000 lines, every append rotates the log. */
function appendRotating(t, dir, entries) {
  const append = async ({ api, dir, entries }) => {
    for (const entry of entries) await api.appendLog(dir, entry);
  };
  return inProcess(t, append, { dir, entries }, { env: { CODEX_PAIR_MAX_LOG_BYTES: "1" } }).result();
}

const END = { end: true };

test("--follow waits for a log, and prints a line only when it is whole", async (t) => {
  const dir = project();
  const { printed } = await following(t, dir);
  fs.appendFileSync(at(dir, "log.jsonl"), '{"n":0}\n{"n":');
  assert.deepEqual(await printed(1), numbered(1));
  fs.appendFileSync(at(dir, "log.jsonl"), "1}");
  assert.deepEqual(await printed(2), numbered(2));
  fs.appendFileSync(at(dir, "log.jsonl"), '\n{"n":2}\n');
  assert.deepEqual(await printed(3), numbered(3));
});

test("--follow neither repeats nor drops an entry when every append rotates", posixOnly, async (t) => {
  const dir = withLog(numbered(990));
  const { printed } = await following(t, dir, "-n", "2");
  const added = [...numbered(60, 990), ...times(60).map(() => ({ same: true })), END];
  await appendRotating(t, dir, added);
  assert.deepEqual(await printed(123), [...numbered(2, 988), ...added]);
});

test(
  "--follow catches up on rotations that it slept through, or says that it cannot",
  posixOnly,
  async (t) => {
    const dir = withLog(numbered(1000));
    const { child, printed, until } = await following(t, dir, "-n", "0");
    const added = [...times(30).map(() => ({ n: 999 })), END];
    process.kill(child.pid, "SIGSTOP");
    await appendRotating(t, dir, added);
    process.kill(child.pid, "SIGCONT");
    assert.deepEqual(await printed(31), added);

    fs.renameSync(write(at(dir, "next"), jsonLines(numbered(1000, 5000))), at(dir, "log.jsonl"));
    await until(({ stderr }) => stderr.includes("some may be missing"));
  },
);

test("--follow counts each append to a full log of identical lines", posixOnly, async (t) => {
  const dir = withLog(times(1000).map(() => ({ same: true })));
  const { printed } = await following(t, dir, "-n", "0");
  for (const count of [1, 2, 3]) {
    await appendRotating(t, dir, [{ same: true }]);
    await printed(count);
  }
  await appendRotating(t, dir, [END]);
  assert.deepEqual(await printed(4), [{ same: true }, { same: true }, { same: true }, END]);
});

test("--follow goes on after the log is emptied, deleted or mended", async (t) => {
  const dir = withLog(numbered(3));
  const log = at(dir, "log.jsonl");
  const { printed } = await following(t, dir);
  fs.writeFileSync(log, jsonLines(numbered(4, 3)));
  await printed(7);
  fs.rmSync(log);
  fs.writeFileSync(log, `${jsonLines(numbered(2, 7))}torn\n`);
  await printed(9);
  assert.equal(run(dir, ["doctor", "--fix"]).status, 0);
  fs.appendFileSync(log, jsonLines([END]));
  assert.deepEqual(await printed(10), [...numbered(9), END]);
});

test("--follow filters, and prints the table's header once", async (t) => {
  const entries = ["a.js", "b.js"].map((file) => ({ verdict: "none", file }));
  const dir = withLog(entries);
  const { output, until } = start(t, dir, ["log", "-f", "--file", "b.js"]);
  await until(({ stderr }) => stderr.includes("Following"));
  fs.appendFileSync(at(dir, "log.jsonl"), jsonLines(entries));
  await until(({ stdout }) => stdout.split("\n").length > 3);
  assert.match(output.stdout, /^TIME.*\n(.* b\.js .*\n){2}$/);
});

for (const [form, save] of Object.entries(SAVED_FORMS)) {
  test(`--follow reads a log saved ${form}`, async (t) => {
    const dir = project({ "log.jsonl": save(jsonLines(numbered(2))) });
    const { printed } = await following(t, dir);
    await appendRotating(t, dir, [END]);
    assert.deepEqual(await printed(3), [...numbered(2), END]);
  });
}

test("a folder in the log's place is an error, not a wait", () => {
  const dir = project({ "log.jsonl/x": "" });
  for (const args of [["log"], ["log", "--follow"]]) {
    const { status, stderr } = run(dir, args);
    assert.equal(status, 1);
    assert.match(stderr, /log\.jsonl/);
  }
});
