// The default reviewer. It matches three patterns, and is not a model.

import { json } from "node:stream/consumers";

const RULES = [
  { pattern: /\bFIXME\b/, concern: "HIGH: leftover FIXME" },
  { pattern: /\bTODO\b/, concern: "MED: leftover TODO" },
  { pattern: /\bconsole\.log\(/, concern: "LOW: debug output" },
];

const { content } = /** @type {{ content: string }} */ (await json(process.stdin));
for (const line of content.split("\n")) {
  const rule = RULES.find(({ pattern }) => pattern.test(line));
  // No line number: a concern must keep its hash when the lines above it change.
  if (rule) console.log(`${rule.concern}: ${line.trim().slice(0, 200)}`);
}
