import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { PLATFORMS, readManifest } from "../../scripts/lib/manifest.js";
import { isVersion, setVersion } from "../../scripts/lib/version.js";
import { ROOT, read, tempDir, write } from "../support/files.js";
import { node, onNative } from "./support.js";

const VERSIONED = [
  "package.json",
  "package-lock.json",
  "Cargo.toml",
  "Cargo.lock",
  ...PLATFORMS.map((platform) => `npm/${platform}/package.json`),
];

/** The files that hold the version, once it is set in a copy of them. */
function released(version) {
  const root = tempDir();
  for (const name of VERSIONED) write(join(root, name), read(join(ROOT, name)));
  setVersion(root, version);
  return Object.fromEntries(VERSIONED.map((name) => [name, read(join(root, name))]));
}

describe("release", onNative, () => {
  test("every manifest and lockfile has the package's version", () => {
    for (const [name, text] of Object.entries(released(readManifest(ROOT).version)))
      assert.equal(text, read(join(ROOT, name)), name);
  });

  test("a new version reaches our packages and crates, and no dependency", () => {
    const crates = read(join(ROOT, "Cargo.lock")).match(/^name = "codex-pair-/gm).length;
    const expected = { "package-lock.json": 2, "Cargo.lock": crates };
    for (const [name, text] of Object.entries(released("98.7.6-rc.5")))
      assert.equal(text.split('"98.7.6-rc.5"').length - 1, expected[name] ?? 1, name);
  });

  test("a version is one that npm and Cargo both take", () => {
    const good = ["0.1.0", "10.20.30", "1.0.0-beta.1", "1.0.0-0a"];
    const bad = ["v1.0.0", "1.0", "01.0.0", "1.0.0-", "1.0.0-01", "1.0.0+build", "minor", "1.0.0\n"];
    assert.deepEqual([...good, ...bad].filter(isVersion), good);
  });

  test("each platform's package installs only where its name says", () => {
    for (const platform of PLATFORMS) {
      const { name, os, cpu, libc } = readManifest(join(ROOT, "npm", platform));
      const abi = { linux: { glibc: "-gnu", musl: "-musl" }[libc], win32: "-msvc", darwin: "" }[os];
      assert.deepEqual([name, platform], [`@codex-pair-state/${platform}`, `${os}-${cpu}${abi}`]);
    }
  });

  test("a wrong argument is named before anything changes", async () => {
    for (const [args, stderr] of [
      [["v2"], /v2 is not a version/],
      [["--platform", "amiga"], /no platform amiga/],
      [["--publish"], /Unknown option '--publish'/],
    ]) {
      await assert.rejects(node([join(ROOT, "scripts", "release.js"), ...args]), { code: 1, stderr });
    }
  });
});
