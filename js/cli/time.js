// Times and durations, to and from the way people write them.

import { UsageError } from "./command.js";
import { numberOf, plural } from "./text.js";

/** @type {Record<string, number>} */
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/**
 * A stored date in epoch milliseconds, or NaN.
 * @param {unknown} value
 */
export const timeOf = (value) =>
  typeof value === "string" || typeof value === "number" ? new Date(value).getTime() : Number.NaN;

/**
 * A length of time, roughly: "3 hours".
 * @param {number} ms
 */
export function span(ms) {
  if (ms >= 2 * UNIT_MS.d) return plural(Math.round(ms / UNIT_MS.d), "day");
  if (ms >= 2 * UNIT_MS.h) return plural(Math.round(ms / UNIT_MS.h), "hour");
  if (ms >= UNIT_MS.m) return plural(Math.round(ms / UNIT_MS.m), "minute");
  return plural(Math.round(ms / UNIT_MS.s), "second");
}

/**
 * "3 hours ago", or "in 3 hours".
 * @param {number} time
 */
export function relativeTime(time) {
  const ahead = time - Date.now();
  if (!Number.isFinite(ahead)) return "at an unknown time";
  if (Math.abs(ahead) < 5000) return ahead > 0 ? "in a moment" : "just now";
  return ahead > 0 ? `in ${span(ahead)}` : `${span(-ahead)} ago`;
}

/**
 * "2026-03-01 14:05:09" in the local time zone, or nothing for NaN.
 * @param {number} time
 */
export function localTime(time) {
  const shifted = new Date(time - new Date(time).getTimezoneOffset() * UNIT_MS.m);
  return shifted.toJSON()?.slice(0, -5).replace("T", " ") ?? "";
}

/**
 * "3 hours ago (2026-03-01 14:05)"
 * @param {number} time
 */
export const when = (time) => relativeTime(time) + (localTime(time) && ` (${localTime(time).slice(0, -3)})`);

/**
 * How long a review took: "85ms" or "12.3s".
 * @param {unknown} value In milliseconds.
 */
export function duration(value) {
  const ms = numberOf(value);
  return ms === undefined ? "" : ms < 1000 ? `${Math.round(ms)}ms` : `${(ms / 1000).toFixed(1)}s`;
}

/** @type {import("./command.js").Option} */
export const SINCE_OPTION = { value: "WHEN", help: "From 90s, 30m, 2h, 7d or 1w ago, or from an ISO date" };

/**
 * The value of `--since`, in epoch milliseconds.
 * @param {string | undefined} text
 */
export function sinceOf(text) {
  if (text === undefined) return undefined;
  const time = parseSince(text);
  if (!Number.isNaN(time)) return Math.max(0, Math.floor(time));
  throw new UsageError(`--since takes a duration such as 30m, 2h or 7d, or an ISO date, not "${text}"`);
}

/**
 * The time that "2h" (ago) or an ISO date stands for, or NaN. A date without a zone is local, as in the table.
 * @param {string} text
 */
function parseSince(text) {
  const [, count, unit] = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(text) ?? [];
  if (unit) return Math.max(0, Date.now() - Number(count) * UNIT_MS[unit]);
  const [date, day, rest] = /^(\d{4}-\d\d-\d\d)(.*)/.exec(text) ?? [];
  // `Date` takes February 30 for a day in March.
  const exists = date && new Date(day).toJSON()?.startsWith(day);
  return exists ? Date.parse(rest ? date : `${date}T00:00`) : Number.NaN;
}
