// A concern is acknowledged for one file, by the hash that codex-pair's own stop gate prints.

import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { hashConcernBody } from "./state.mjs";

/**
 * Those of a file's concerns that nobody has acknowledged, each with the hash that would do so.
 * @param {string} project
 * @param {string} file
 * @param {string[]} bodies
 * @param {object} acks What `readAcks` gave.
 */
export function unacknowledged(project, file, bodies, acks) {
  const name = relative(realPath(project), realPath(file));
  // This plugin's first version hashed the text alone, and its users' acknowledgements still count.
  return bodies
    .map((body) => ({ body, hash: hashConcernBody(`${name}:${body}`) }))
    .filter(({ body, hash }) => !Object.hasOwn(acks, hash) && !Object.hasOwn(acks, hashConcernBody(body)));
}

/**
 * A file can be deleted while it is being reviewed.
 * @param {string} path
 */
function realPath(path) {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}
