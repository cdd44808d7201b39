import { createHash } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist", "cli.mjs");

// Only the native call expands a short name of Windows, such as RUNNER~1, as the package does.
const scratch = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "codex-pair-state-test-")));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));

/** A new empty folder, which goes when the test file ends. */
export const tempDir = () => fs.mkdtempSync(join(scratch, "t"));

export function write(path, content) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
  return path;
}

/** The path of a file that does not exist yet, alone in its folder. */
export const freshPath = () => join(tempDir(), "file");
export const fileWith = (content) => write(freshPath(), content);

export const modeOf = (path) => fs.statSync(path).mode & 0o7777;
export const read = (path) => fs.readFileSync(path, "utf8");

export function age(path, ms) {
  const seconds = (Date.now() - ms) / 1000;
  fs.utimesSync(path, seconds, seconds);
  return path;
}

/** Everything below `dir` that is not a folder, as sorted relative paths with `/`. Links are not followed. */
export const filesIn = (dir) =>
  fs
    .readdirSync(dir, { withFileTypes: true })
    .flatMap((entry) =>
      entry.isDirectory()
        ? filesIn(join(dir, entry.name)).map((name) => `${entry.name}/${name}`)
        : entry.name,
    )
    .sort();

/** The ways in which editors and shells save one text. */
export const SAVED_FORMS = {
  clean: (text) => text,
  "with a BOM": (text) => `\ufeff${text}`,
  "with CRLF and blank lines": (text) => `\r\n${text.replaceAll("\n", "\r\n\r\n")}\r\n`,
  "in UTF-16": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "in big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

export const times = (count) => [...Array(count).keys()];

export const sha256 = (...parts) =>
  parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");

/** An example of the manual, changed so that it finds the package from any folder. */
export const runnable = (code) =>
  code.replace(/"(codex-pair-state\/\w+)"/g, (_, name) => JSON.stringify(import.meta.resolve(name)));

/** Options for `test`, for what only some platforms and users have. */
export const posixOnly = { skip: process.platform === "win32" && "needs POSIX" };
export const linuxOnly = { skip: process.platform !== "linux" && "needs Linux" };
export const rootOnly = { skip: process.geteuid?.() !== 0 && "needs root" };
