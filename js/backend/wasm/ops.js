// The WASM backend's host: each `Op` of the core, as the `node:fs` calls that answer it.
// An op yields those calls and never makes them, so that one text serves the sync and the async driver.

import { builtin, fs } from "../../support/builtins.js";
import { codeOf } from "../../support/errno.js";

/** @import { Dirent, Stats } from "node:fs" */
/** @import { Op } from "../../generated/calls.js" */
/** @import { Argument } from "../envelope.js" */

/** @typedef {Generator<[name: string, ...args: unknown[]], Argument[], any>} Steps */

/** What is read is copied on at once. A buffer of this size is freed soon after, where a huge one would stay. */
const MAX_READ_BYTES = 1 << 20;

/**
 * Flags that Node passes on without naming them: how a holder opens its claim, how to ask whether one
 * has, an open that conflicts with that question, and the code that a conflict gives. They
 * match the addon's `flock` and share modes.
 * @type {{ hold: number, ask: number, conflict: number, busy: string } | undefined}
 */
const WITNESS = Reflect.get(
  {
    // O_EXLOCK and O_SHLOCK.
    darwin: { hold: 0x20, ask: 0x10, conflict: 0x20, busy: "EAGAIN" },
    // UV_FS_O_EXLOCK shares nothing, so it fails while anyone has the file open.
    win32: { hold: 0, ask: 0x10000000, conflict: 0x10000000, busy: "EBUSY" },
  },
  process.platform,
);

/** @param {string} code */
const failure = (code) => ({ code });

/** @type {(result: unknown) => Argument[]} */
const done = () => [];

/** @param {Stats | undefined} stats */
function statValues(stats) {
  if (!stats) throw failure("ENOENT");
  return [stats.mode, stats.size, stats.mtimeMs, stats.ino, stats.uid, stats.gid];
}

/** @param {Dirent | Stats} entry */
const kindLetter = (entry) =>
  entry.isFile() ? "f" : entry.isDirectory() ? "d" : entry.isSymbolicLink() ? "l" : "?";

/** @type {(op: Op & { op: "open" }) => Steps} */
function* open({ path, access, mode }) {
  const { O_APPEND, O_CREAT, O_EXCL, O_NOCTTY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_RDWR, O_WRONLY } =
    fs.constants;
  const flags = {
    read: O_RDONLY,
    create: O_WRONLY | O_CREAT | O_EXCL,
    hold: O_WRONLY | O_CREAT | O_EXCL | (WITNESS?.hold ?? 0),
    append: O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW,
    overwrite: O_WRONLY,
  }[access];
  if (O_NOFOLLOW === undefined && access === "append" && (yield ["lstat", path])?.isSymbolicLink()) {
    throw failure("ELOOP");
  }
  if (access === "hold") {
    try {
      return [yield ["open", path, flags | O_NONBLOCK, mode]];
    } catch (error) {
      // A file system without locks. The core finds that out for itself.
      if (!/^E(NOTSUP|OPNOTSUPP|NOLCK)$/.test(codeOf(error))) throw error;
      return [yield ["open", path, O_WRONLY | O_CREAT, mode]];
    }
  }
  return [yield [access === "read" ? "openToRead" : "open", path, flags | O_NONBLOCK | O_NOCTTY, mode]];
}

/**
 * A descriptor, or `undefined` if the lock that `flag` asks for conflicts with another.
 * @type {(path: string, flag: number) => Generator<[string, ...unknown[]], number | undefined, any>}
 */
function* openLocked(path, flag) {
  try {
    return yield ["open", path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | flag, 0];
  } catch (error) {
    if (codeOf(error) === WITNESS?.busy) return undefined;
    throw error;
  }
}

/** @type {(path: string) => Steps} */
function* isHeld(path) {
  if (!WITNESS) throw failure("ENOTSUP");
  const file = yield* openLocked(path, WITNESS.ask);
  if (file === undefined) return [true];
  try {
    // Its owner has withdrawn this file while we opened it, and may hold a new one of the same name.
    if ((yield ["fstat", file]).nlink === 0) throw failure("ENOENT");
    // A runtime that drops these flags, as Bun does on Windows, would find every file free.
    const second = yield* openLocked(path, WITNESS.conflict);
    if (second === undefined) return [false];
    yield ["close", second];
    throw failure("ENOTSUP");
  } finally {
    yield ["close", file];
  }
}

/**
 * `node:fs` cannot see an access control list, but GNU's `cp` copies it with the mode.
 * @type {(op: Op & { op: "copyAttributes" }) => Steps}
 */
function* copyAcl({ from, to }) {
  if (process.platform !== "linux") throw failure("ENOTSUP");
  const source = yield ["open", from, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK, 0];
  try {
    const args = ["--attributes-only", "--preserve=mode", "/proc/self/fd/3", "/proc/self/fd/4"];
    // A hook's own PATH may lead into the project.
    const env = { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" };
    const stdio = ["ignore", "ignore", "pipe", source, to];
    const { status, stderr } = yield ["spawn", "cp", args, { env, stdio, encoding: "utf8" }];
    // BusyBox has no such option.
    if (status !== 0) throw failure(stderr.includes("unrecognized option") ? "ENOTSUP" : "EACCES");
    return [];
  } catch (error) {
    throw codeOf(error) === "ENOENT" ? failure("ENOTSUP") : error;
  } finally {
    yield ["close", source];
  }
}

/** @type {(path: string) => Steps} */
function* list(path) {
  /** @type {Dirent[]} */
  const entries = yield ["readdir", path, { withFileTypes: true }];
  const kinds = new Map(entries.map((entry) => [entry.name, kindLetter(entry)]));
  // Node puts U+FFFD in a name that is not UTF-8, so such an entry counts only if a file really has that name.
  for (const name of kinds.keys()) {
    if (!name.includes("\ufffd")) continue;
    const stats = yield ["lstat", `${path}/${name}`];
    if (stats) kinds.set(name, kindLetter(stats));
    else kinds.delete(name);
  }
  const names = [...kinds.keys()].sort();
  return [names.map((name) => `${kinds.get(name)}${name}\0`).join("")];
}

/**
 * The calls that answer `op`.
 * @param {Op} op
 * @returns {Steps}
 */
export function* stepsOf(op) {
  switch (op.op) {
    case "open":
      return yield* open(op);
    case "read": {
      const buffer = Buffer.allocUnsafe(Math.min(op.len, MAX_READ_BYTES));
      return [buffer.subarray(0, yield ["read", op.file, buffer, 0, buffer.length, op.offset])];
    }
    case "write":
      return [yield ["write", op.file, op.bytes, 0, op.bytes.length, null]];
    case "copy": {
      const buffer = Buffer.allocUnsafe(Math.min(op.len, MAX_READ_BYTES));
      const count = yield ["read", op.file, buffer, 0, buffer.length, op.offset];
      return [yield ["write", op.to, buffer, 0, count, null]];
    }
    case "fileStat":
      return statValues(yield ["fstat", op.file]);
    case "stat":
      return statValues(yield [op.follow ? "stat" : "lstat", op.path]);
    case "list":
      return yield* list(op.path);
    case "readLink":
      return [yield ["readlink", op.path, "buffer"]];
    case "realPath":
      return [yield ["realpath", op.path]];
    case "parseDate":
      return [Date.parse(op.text)];
    case "sha256":
      return [builtin("node:crypto").createHash("sha256").update(op.bytes).digest("hex")];
    case "copyAttributes":
      return yield* copyAcl(op);
    case "tryLock":
      throw failure("ENOTSUP");
    case "isHeld":
      return yield* isHeld(op.path);
    case "touch":
      return done(yield ["utimes", op.path, new Date(), new Date()]);
    case "setModified":
      return done(yield ["futimes", op.file, new Date(), new Date(op.time)]);
    case "truncate":
      return done(yield ["ftruncate", op.file, op.len]);
    case "flush":
      return done(yield ["fsync", op.file]);
    case "setMode":
      return done(yield ["fchmod", op.file, op.mode]);
    case "setOwner":
      return done(yield ["fchown", op.file, op.uid, op.gid]);
    case "rename":
    case "link":
      return done(yield [op.op, op.from, op.to]);
    case "unlink":
      return done(yield ["unlink", op.path]);
    case "makeDir":
      return done(yield ["mkdir", op.path, op.mode]);
    case "removeDir":
      return done(yield ["rmdir", op.path]);
    case "probe":
      return done(yield ["probe", op.pid]);
    case "sleep":
      return done(yield ["sleep", op.ms]);
  }
}
