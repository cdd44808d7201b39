import { asyncCalls, calls } from "../backend/primitives.js";
import { checkData, checkFlag, checkLinks, checkMode, checkOptions } from "../support/arguments.js";
import { checkFilePath } from "../support/paths.js";
import { inTurn } from "../support/queue.js";
import { failedWrite } from "./fail-open.js";

/**
 * @typedef {object} WriteOptions
 * @property {number} [mode] The exact permission bits. By default an existing file keeps its own.
 * @property {boolean} [fsync] Flush the content before it replaces the old, and the folder after. True by default.
 * @property {boolean} [verify] Read the result back, write once more if it differs, and then throw.
 * @property {boolean} [followSymlinks] With `false`, a `path` that is itself a symbolic link is `ELOOP`.
 * @property {boolean} [failOpen] Return `false` instead of throwing.
 */

/**
 * @param {unknown} path
 * @param {unknown} data
 * @param {WriteOptions} [options]
 */
function checked(path, data, options) {
  const { mode, fsync, verify, followSymlinks, failOpen } = checkOptions(
    options,
    "mode",
    "fsync",
    "verify",
    "followSymlinks",
    "failOpen",
  );
  return {
    target: checkFilePath(path, failOpen),
    content: checkData("data", data),
    how: {
      mode: checkMode(mode),
      fsync: checkFlag("fsync", fsync),
      verify: checkFlag("verify", verify),
      links: /** @type {"follow" | "refuse"} */ (checkLinks(followSymlinks)),
      fence: null,
    },
    failOpen: checkFlag("failOpen", failOpen),
  };
}

/**
 * Replaces a file in one step: readers see the old content or the new, and a failure leaves the old.
 * Async writes of one thread to one path land in the order of their calls.
 * @param {string | URL} path
 * @param {string | ArrayBufferView} data
 * @param {WriteOptions} [options]
 * @returns {Promise<boolean>}
 */
export async function writeFileAtomic(path, data, options) {
  const { target, content, how, failOpen } = checked(path, data, options);
  // The write may have to wait, and the caller's bytes may change meanwhile.
  const copy = typeof content === "string" ? content : content.slice();
  try {
    await inTurn(`write ${target}`, () => asyncCalls.writeFileAtomic(target, copy, how));
    return true;
  } catch (error) {
    return failedWrite(error, failOpen);
  }
}

/**
 * The sync version of `writeFileAtomic`. It cannot wait for pending async writes, which may land after it.
 * @param {string | URL} path
 * @param {string | ArrayBufferView} data
 * @param {WriteOptions} [options]
 * @returns {boolean}
 */
export function writeFileAtomicSync(path, data, options) {
  const { target, content, how, failOpen } = checked(path, data, options);
  try {
    calls.writeFileAtomic(target, content, how);
    return true;
  } catch (error) {
    return failedWrite(error, failOpen);
  }
}
