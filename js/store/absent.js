// A hook mostly asks for a key that is not there, and one `lstat` is far cheaper than loading a backend.

import { STORE_FORMAT } from "../generated/constants.js";
import { isMissing } from "../support/missing.js";

/** The texts that go into a path unhashed, as in `crates/core/src/store/layout.rs`. */
const PLAIN = /^(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9_-]{1,64}$/;

/**
 * Whether the key's file is missing. Where its path has a hash, this looks only at the folders before that.
 * @param {{ dir: string, name: string, sessionId: string | undefined, projectDir: unknown }} store
 * @param {string} key
 */
export function isSurelyAbsent({ dir, name, sessionId, projectDir }, key) {
  if (!PLAIN.test(name)) return false;
  let path = `${dir}/${name}/${STORE_FORMAT}`;
  if (projectDir === undefined && (sessionId === undefined || PLAIN.test(sessionId))) {
    path += sessionId === undefined ? "/user" : `/session-${sessionId}`;
    if (PLAIN.test(key)) path += `/key-${key}.jsonl`;
  }
  return isMissing(path);
}
