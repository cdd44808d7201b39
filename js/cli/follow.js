// `log --follow`: looks at the log whenever it may have changed. The core tells what is new in each look.

import { fs, nodePath } from "../internal/builtins.js";
import { messageOf, quietly } from "../internal/report.js";
import { call } from "./core.js";

/** @typedef {{ entries: import("../state/log.js").LogEntry[], overrun: boolean }} News */
/** @typedef {{ descriptor: number, inode: bigint, version: string, size: number }} OpenLog */

/** Change notices do not come from every file system, nor from a folder that was deleted and made again. */
const POLL_MS = 200;
/** Of a log that is larger when it is opened, the start is left out. */
const MAX_BACKLOG_BYTES = 16 << 20;
const NOTHING = Buffer.alloc(0);

/**
 * Calls `show` with the log's entries, and then with each addition. It ends only by failing.
 * @param {string} path
 * @param {(news: News) => void} show
 * @returns {Promise<never>}
 */
export async function follow(path, show) {
  const tail = new Tail(path);
  show(tail.look());
  let wake = () => {};
  const watcher = quietly(() => fs.watch(nodePath.dirname(path), () => wake()).on("error", () => {}));
  const timer = setInterval(() => wake(), POLL_MS);
  try {
    for (;;) {
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
      });
      show(tail.look());
    }
  } finally {
    watcher?.close();
    clearInterval(timer);
  }
}

class Tail {
  #path;
  /** @type {OpenLog | undefined} */
  #last;
  #start = 0;
  #content = NOTHING;

  /** @param {string} path */
  constructor(path) {
    this.#path = path;
  }

  /** @returns {News} */
  look() {
    // An open file cannot be rotated on Windows, so there the overlap of two looks must do.
    const holdsFile = process.platform !== "win32";
    const [last, log] = [this.#last, openLog(this.#path)];
    const replaced = last?.inode !== log?.inode;
    // Read after the new file was found, so the old one has had its last line.
    const rest = last && replaced && holdsFile ? this.#advance(describe(last.descriptor), false).entries : [];
    if (last && holdsFile) fs.closeSync(last.descriptor);
    if (!log) this.#content = NOTHING;
    const changed = log && (replaced || log.version !== last?.version);
    const { entries, overrun } = changed ? this.#advance(log, replaced) : { entries: [], overrun: false };
    if (log && !holdsFile) fs.closeSync(log.descriptor);
    this.#last = log;
    return { entries: rest.concat(entries), overrun };
  }

  /** @type {(log: OpenLog, replaced: boolean) => News} */
  #advance({ descriptor, size }, replaced) {
    if (replaced || size < this.#start + this.#content.length) {
      this.#start = Math.max(0, size - MAX_BACKLOG_BYTES);
    }
    const before = this.#content;
    this.#content = readRange(descriptor, this.#start, size);
    return call("logNews", before, this.#content, replaced);
  }
}

/** @param {string} path */
function openLog(path) {
  try {
    // Without O_NONBLOCK a pipe in the log's place would hang us.
    return describe(fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "ENOENT") return undefined;
    throw new Error(`cannot follow ${path}: ${messageOf(error)}`);
  }
}

/** @type {(descriptor: number) => OpenLog} */
function describe(descriptor) {
  const stats = fs.fstatSync(descriptor, { bigint: true });
  if (!stats.isFile()) throw new Error("it is not a file");
  return {
    descriptor,
    inode: stats.ino,
    version: `${stats.size} ${stats.mtimeNs}`,
    size: Number(stats.size),
  };
}

/** @type {(descriptor: number, start: number, end: number) => Buffer<ArrayBuffer>} */
function readRange(descriptor, start, end) {
  const bytes = Buffer.allocUnsafe(end - start);
  let filled = 0;
  for (let count = -1; count !== 0 && filled < bytes.length; filled += count) {
    count = fs.readSync(descriptor, bytes, filled, bytes.length - filled, start + filled);
  }
  return bytes.subarray(0, filled);
}
