// The WASM backend's host: each `Op` of the core, as the `node:fs` calls that answer it.
// An op yields those calls and never makes them, so that one text serves the sync and the async driver.

import { fs } from "../builtins.js";

/** @import { Dirent, Stats } from "node:fs" */
/** @import { Argument } from "../envelope.js" */

/** @typedef {{ kind: number, path: string, bytes: Uint8Array, a: number, b: number, c: number, d: number }} Request */
/** @typedef {Generator<[name: string, ...args: unknown[]], Argument[], any>} Steps */

const COPY_CHUNK_BYTES = 1 << 20;

/** @param {string} code */
const failure = (code) => ({ code });

/** @param {Uint8Array} bytes */
const decode = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();

/** @param {Stats | undefined} stats */
function statValues(stats) {
  if (!stats) throw failure("ENOENT");
  return [stats.mode, stats.size, stats.mtimeMs, stats.ino, stats.uid, stats.gid];
}

/** @param {Dirent} entry */
const kindLetter = (entry) =>
  entry.isFile() ? "f" : entry.isDirectory() ? "d" : entry.isSymbolicLink() ? "l" : "?";

/**
 * @param {Request} request
 * @returns {Steps}
 */
function* open({ path, a: access, b: mode }) {
  const { O_APPEND, O_CREAT, O_EXCL, O_NOCTTY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_RDWR, O_WRONLY } =
    fs.constants;
  const flags = [O_RDONLY, O_WRONLY | O_CREAT | O_EXCL, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW, O_WRONLY][
    access
  ];
  if (O_NOFOLLOW === undefined && flags & O_APPEND && (yield ["lstat", path])?.isSymbolicLink()) {
    throw failure("ELOOP");
  }
  return [yield [flags === O_RDONLY ? "openToRead" : "open", path, flags | O_NONBLOCK | O_NOCTTY, mode]];
}

/**
 * @param {Request} request
 * @returns {Steps}
 */
function* read({ a: file, b: offset, c: length }) {
  const buffer = Buffer.allocUnsafe(length);
  return [buffer.subarray(0, yield ["read", file, buffer, 0, length, offset])];
}

/**
 * @param {Request} request
 * @returns {Steps}
 */
function* copy({ a: file, b: offset, c: length, d: target }) {
  const buffer = Buffer.allocUnsafe(Math.min(length, COPY_CHUNK_BYTES));
  const count = yield ["read", file, buffer, 0, buffer.length, offset];
  return [yield ["write", target, buffer, 0, count, null]];
}

/**
 * @param {Request} request
 * @returns {Steps}
 */
function* list({ path }) {
  /** @type {Dirent[]} */
  const entries = yield ["readdir", path, { withFileTypes: true }];
  let listing = "";
  for (const entry of entries.sort((x, y) => (x.name < y.name ? -1 : 1))) {
    listing += `${kindLetter(entry)}${entry.name}\0`;
  }
  return [listing];
}

/**
 * An op that is one call.
 * @param {(request: Request) => [name: string, ...args: unknown[]]} call
 * @param {(result: any) => Argument[]} reply
 * @returns {(request: Request) => Steps}
 */
const single = (call, reply = () => []) =>
  function* (request) {
    return reply(yield call(request));
  };

/** By the number that `send` in `crates/wasm/src/host.rs` gives each. */
export const makeOps = () => [
  open,
  read,
  single(
    ({ a: file, bytes }) => ["write", file, bytes, 0, bytes.length, null],
    (count) => [count],
  ),
  copy,
  single(({ a: file, b: length }) => ["ftruncate", file, length]),
  single(({ a: file }) => ["fsync", file]),
  single(({ a: file, b: mode }) => ["fchmod", file, mode]),
  single(({ a: file, b: uid, c: gid }) => ["fchown", file, uid, gid]),
  single(() => {
    throw failure("ENOTSUP");
  }),
  single(({ a: file }) => ["fstat", file], statValues),
  single(({ path, a: follow }) => [follow ? "stat" : "lstat", path], statValues),
  list,
  single(
    ({ path }) => ["readlink", path],
    (target) => [target],
  ),
  single(({ path, bytes }) => ["rename", path, decode(bytes)]),
  single(({ path, bytes }) => ["link", path, decode(bytes)]),
  single(({ path }) => ["unlink", path]),
  single(({ path, a: mode }) => ["mkdir", path, mode]),
  single(({ path }) => ["rmdir", path]),
  single(({ a: pid }) => ["probe", pid]),
  single(({ a: ms }) => ["sleep", ms]),
];
