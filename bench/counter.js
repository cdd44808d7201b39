// A whole hook that counts its session's edits, written three ways: from Node's start to its exit.

import { execFileSync } from "node:child_process";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { figure, heading, interleaved, row } from "./measure.js";
import { BACKENDS, freshDir, write } from "./setup.js";

const EVENT = `import fs from "node:fs";
  const event = JSON.parse(fs.readFileSync(0, "utf8"));`;

const WITH_THE_STORE = `import { readHookInput } from "codex-pair-state/input";
  import { openStore } from "codex-pair-state/store";
  const event = await readHookInput();
  console.log(openStore("bench", { dir: ".", sessionId: event.session_id }).update("edits", (count = 0) => count + 1));`;

// It does not flush, since the store does not.
const WITH_SQLITE = `${EVENT}
  const db = new (await import("node:sqlite")).DatabaseSync("state.db");
  db.exec(\`PRAGMA busy_timeout = 10000; PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS edits (session TEXT PRIMARY KEY, count INTEGER)\`);
  const add = "INSERT INTO edits VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count";
  console.log(db.prepare(add).get(event.session_id).count);`;

// It loses no update, but a kill leaves its lock for good, and nothing expires.
const BY_HAND = `${EVENT}
  const file = encodeURIComponent(event.session_id) + ".json";
  for (;;) {
    try { fs.mkdirSync(file + ".lock"); break; } catch { await new Promise((again) => setTimeout(again, 5)); }
  }
  const count = (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : 0) + 1;
  fs.writeFileSync(file + ".tmp", String(count));
  fs.renameSync(file + ".tmp", file);
  fs.rmdirSync(file + ".lock");
  console.log(count);`;

/** @type {(source: string, backend?: string) => (round: number) => number} */
function hook(source, backend = "") {
  const cwd = freshDir();
  const args = ["--no-warnings", write(join(cwd, "hook.mjs"), source)];
  const options = {
    cwd,
    input: '{"session_id":"one"}',
    env: { ...process.env, CODEX_PAIR_BACKEND: backend },
  };
  return (round) => {
    const began = performance.now();
    const count = Number(execFileSync(process.execPath, args, options));
    if (count !== round + 1) throw new Error(`a hook counted ${count} in round ${round + 1}`);
    return performance.now() - began;
  };
}

export async function benchCounter() {
  const hooks = {
    "ten lines by hand": hook(BY_HAND),
    ...(isBuiltin("node:sqlite") && { "node:sqlite": hook(WITH_SQLITE) }),
    ...Object.fromEntries(BACKENDS.map((backend) => [backend, hook(WITH_THE_STORE, backend)])),
  };
  const times = await interleaved(61, Object.values(hooks));
  heading(`Node ${process.versions.node}`, ...Object.keys(hooks));
  row("a counting hook's whole process, ms", ...times.map(figure));
}
