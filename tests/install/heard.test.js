// A backend that cannot load says so on stderr, once, although the hook catches everything.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { linuxOnly, posixOnly, tempDir, write } from "../support/files.js";
import { BACKEND } from "../support/processes.js";
import { installed, onWasm, outcome } from "./support.js";

const IMPORTS = `import fs from "node:fs";
  import * as state from "codex-pair-state";
  import { writeFileAtomic } from "codex-pair-state/fs";
  import { hashConcernBody } from "codex-pair-state/pure";`;
const LOG_TWICE =
  'for (const n of [1, 2]) await state.appendLog(".", { n }).catch(({ code }) => console.log(code));';
const WRITE = 'console.log(await writeFileAtomic("a", "", { failOpen: true }));';
const USE_UP_DESCRIPTORS = `console.log(""); const open = [];
  try { for (;;) open.push(fs.openSync(process.execPath)); } catch {}
  const free = () => open.splice(0).forEach((descriptor) => fs.closeSync(descriptor));`;

/** Runs a hook on WASM, in an install that lacks the files `without`, and under a shell's `limit`. */
function hook(source, { without = [], flags = [], limit, backend = "wasm" } = {}) {
  const plugin = installed();
  for (const name of without) fs.rmSync(join(plugin, "node_modules", "codex-pair-state", "dist", name));
  const command = [process.execPath, ...flags, write(join(plugin, "hook.mjs"), IMPORTS + source)];
  if (limit) command.unshift("sh", "-c", `ulimit ${limit} && exec "$@"`, "sh");
  const { stdout, stderr } = outcome(command[0], command.slice(1), {
    cwd: tempDir(),
    env: { CODEX_PAIR_BACKEND: backend },
  });
  return {
    printed: stdout.trim().split("\n"),
    told: stderr.split("\n").filter((line) => line && !line.startsWith("Warning: ")),
  };
}

function assertTold({ told }, pattern) {
  assert.equal(told.length, 1, told.join("\n"));
  assert.match(told[0], pattern);
}

describe("a backend that cannot load", onWasm, () => {
  for (const name of ["state.wasm", "state.wasm.cjs", "state.cjs"]) {
    test(`is heard when ${name} is missing`, () => {
      const result = hook(LOG_TWICE, { without: [name] });
      assert.deepEqual(result.printed, ["ENOBACKEND", "ENOBACKEND"]);
      assertTold(result, new RegExp(`^codex-pair-state: .*ENOENT.*${name}'.*Reinstall`));
    });
  }

  test("is heard under failOpen, and once for all entry points", () => {
    const without = ["state.wasm", "primitives.wasm"];
    const result = hook(WRITE + LOG_TWICE, { without });
    assert.deepEqual(result.printed, ["false", "ENOBACKEND", "ENOBACKEND"]);
    assertTold(result, /primitives\.wasm/);
  });

  test("is heard from /pure, once", () => {
    const twice =
      'for (const text of "ab") try { hashConcernBody(text); } catch ({ code }) { console.log(code); }';
    const result = hook(twice, { flags: ["--jitless"] });
    assert.deepEqual(result.printed, ["ENOBACKEND", "ENOBACKEND"]);
    assertTold(result, /\/pure needs WebAssembly/);
  });

  test("names too little address space", linuxOnly, (t) => {
    const probe = 'ulimit -v 4000000 && "$0" -e "new WebAssembly.Memory({ initial: 1 })"';
    if (spawnSync("sh", ["-c", probe, process.execPath]).status === 0)
      return t.skip("this Node's WASM works in that little");
    assertTold(hook(LOG_TWICE, { limit: "-v 4000000" }), /too little address space.*ulimit -v/);
  });

  test("names a Node without WASM", () =>
    assertTold(hook(LOG_TWICE, { flags: ["--jitless"] }), /without --jitless/));
});

describe("too few descriptors", posixOnly, () => {
  const options = { limit: "-n 100", backend: BACKEND };

  for (const [what, call] of [
    ["the body", 'await state.appendLog(".", {});'],
    ["the backend", 'await writeFileAtomic("a", "");'],
  ]) {
    test(`are waited for, to load ${what}`, () => {
      const result = hook(`${USE_UP_DESCRIPTORS} setTimeout(free); ${call} console.log("done");`, options);
      assert.deepEqual(result, { printed: ["done"], told: [] });
    });

    test(`are heard if they last, and the next call loads ${what}`, () => {
      const result = hook(
        `${USE_UP_DESCRIPTORS} try { ${call} } catch {} free(); ${call} console.log("done");`,
        options,
      );
      assert.deepEqual(result.printed, ["done"]);
      assertTold(result, /EMFILE.*Too many files are open/);
    });
  }
});

test("a fallback that works is silent", onWasm, () => {
  assert.deepEqual(hook(WRITE, { flags: ["--no-addons"], backend: "" }), { printed: ["true"], told: [] });
});
