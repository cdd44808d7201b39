import { dirname, join } from "node:path";
import { write } from "../support/files.js";

export const TIMEOUT = { code: "ELOCKTIMEOUT" };

/** The folder of the lock on a `freshPath()`. */
export const claimsOf = (path) => join(dirname(path), ".file.claims");

/** A claim on `path` by a process of another machine. */
export const foreignClaim = (path, label) =>
  write(join(claimsOf(path), `${label}.1.00000001-00000002-00000003.77.1.1.00000001`), "");
