import assert from "node:assert/strict";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { describe, test } from "node:test";
import { PLATFORMS, readManifest } from "../../scripts/lib/manifest.js";
import { isVersion, setVersion } from "../../scripts/lib/version.js";
import { ROOT, read, tempDir, write } from "../support/files.js";
import { node, npm, npmVariables, onNative, serve } from "./support.js";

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

describe("publish", onNative, () => {
  const { name: main, version } = readManifest(ROOT);
  const names = [...PLATFORMS.map((platform) => `@codex-pair-state/${platform}`), main];
  const script = join(ROOT, "scripts", "publish.js");

  test("a run that was cut short is repeated, and the main package goes last", async (t) => {
    const dir = tempDir();
    for (const name of names) write(join(dir, name, "package.json"), JSON.stringify({ name, version }));
    await npm(["pack", ...names.map((name) => `./${name}`)], dir);

    // The second is refused once. The first is slow to be listed, and the third is there from the start.
    const published = new Map([
      [names[2], { name: names[2], "dist-tags": { latest: version }, versions: { [version]: { version } } }],
    ]);
    let refusals = 1;
    const registry = await serve(t, async (request, response) => {
      const name = decodeURIComponent(request.url.slice(1));
      const answer = (status, body = {}) => response.writeHead(status).end(JSON.stringify(body));
      if (request.method === "GET") return name === names[2] ? answer(200, published.get(name)) : answer(404);
      const document = await json(request);
      if (published.has(name))
        return answer(403, { error: "You cannot publish over the previously published versions" });
      if (name === names[1] && refusals-- > 0) return answer(403, { error: "not now" });
      published.set(name, document);
      answer(200);
    });
    const userconfig = write(join(dir, "npmrc"), `${registry.slice("http:".length)}/:_authToken=test\n`);
    const env = {
      ...npmVariables(registry),
      npm_config_userconfig: userconfig,
      npm_config_provenance: "false",
    };
    const publish = () => node([script, `v${version}`, dir], { env: { ...env, GITHUB_ACTIONS: "" } });

    await assert.rejects(publish(), { code: 1, stderr: /not now/ });
    assert.ok(!published.has(main));
    await publish();
    assert.deepEqual([...published.keys()], [names[2], ...names.toSpliced(2, 1)]);
    assert.equal(published.get(names[0]).access, "public");
  });

  test("another tag, or a missing tarball, publishes nothing", async () => {
    const dir = tempDir();
    await assert.rejects(node([script, "v98.0.0", dir]), { code: 1, stderr: /The tag is v98\.0\.0/ });
    await assert.rejects(node([script, `v${version}`, dir]), { code: 1, stderr: /Nothing was published/ });
  });
});
