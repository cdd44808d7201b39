import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import * as state from "codex-pair-state";
import { openStore } from "codex-pair-state/store";
import { project } from "./cli/project.js";
import { startReview } from "./cli/support.js";
import { examplePlugin, node } from "./install/support.js";
import { posixOnly, read, tempDir, times, write } from "./support/files.js";
import { BACKEND } from "./support/processes.js";

const PLUGIN = examplePlugin();
// The copy has an addon only for the machine that built it.
const CODEX_PAIR_BACKEND = BACKEND === "wasm" ? BACKEND : "";

const CLAUDE_PLUGIN_DATA = tempDir();
const ENV = { CODEX_PAIR_BACKEND, CLAUDE_PLUGIN_DATA, EXAMPLE_REVIEWER: "", EXAMPLE_DEBOUNCE_MS: "0" };

const runHook = (name, cwd, input, env) =>
  spawnSync(process.execPath, [join(PLUGIN, "hooks", `${name}.mjs`)], {
    cwd,
    input,
    encoding: "utf8",
    env: { ...process.env, ...ENV, ...env },
  });

function hook(name, cwd, event, env) {
  const { status, stdout, stderr } = runHook(name, cwd, JSON.stringify({ cwd, ...event }), env);
  assert.deepEqual([status, stderr], [0, ""]);
  return JSON.parse(stdout || "{}");
}

function edit(dir, name, content, env) {
  const event = { tool_name: "Edit", tool_input: { file_path: write(join(dir, name), content) } };
  return hook("post-tool-use", dir, event, env).systemMessage;
}

const reviewer = (source) => ({
  EXAMPLE_REVIEWER: `"${process.execPath}" "${write(join(tempDir(), "reviewer.cjs"), source)}"`,
});
const verdicts = (dir) => state.readLog(dir).entries.map(({ verdict }) => verdict);

test("hooks.json registers hooks that exist", () => {
  const { hooks } = JSON.parse(read(join(PLUGIN, "hooks", "hooks.json")));
  assert.deepEqual(Object.keys(hooks), ["PreToolUse", "PostToolUse", "Stop"]);
  for (const [{ hooks: commands }] of Object.values(hooks)) {
    const [, script] = /CLAUDE_PLUGIN_ROOT}\/(.*)"/.exec(commands[0].command);
    assert.ok(fs.existsSync(join(PLUGIN, script)), script);
  }
});

test("a review is logged in the plugin's shape, and then served from the cache", () => {
  const dir = project();
  assert.match(edit(dir, "a.js", "// TODO: x\n"), /^Reviewed.*not a model.*\n.* MED leftover TODO/);
  assert.match(edit(dir, "a.js", "// TODO: x\n"), /^From the cache/);
  const [{ timestamp, durationMs, ...entry }] = state.readLog(dir).entries;
  assert.ok(Date.parse(timestamp) > 0 && durationMs >= 0);
  assert.deepEqual(entry, {
    tool: "Edit",
    file: join(dir, "a.js"),
    verdict: "concerns",
    fellBack: false,
    counts: { high: 0, med: 1, low: 0 },
    concerns: { high: [], med: ["leftover TODO: // TODO: x"], low: [] },
  });
  assert.deepEqual([verdicts(dir), state.listInflight(dir)], [["concerns", "cached"], []]);
});

test("a HIGH concern escalates, and blocks the stop until it is acknowledged", () => {
  const dir = project();
  const messages = [1, 2, 3].map((n) => edit(dir, "a.js", `// FIXME\n${n}`));
  assert.deepEqual(
    messages.map((message) => message.includes("BLOCKING")),
    [false, false, true],
  );
  const { decision, reason } = hook("stop", dir, {});
  assert.equal(decision, "block");
  assert.deepEqual(hook("stop", dir, { stop_hook_active: true }), {});
  state.addAck(dir, /ack (\w+)/.exec(reason)[1], { reason: "later" });
  assert.deepEqual(hook("stop", dir, {}), {});
});

test("a concern is acknowledged for its own file, by the stop gate's hash", () => {
  const dir = project();
  const hash = state.hashConcernBody(`${join("src", "a.js")}:leftover FIXME: // FIXME`);
  assert.ok(edit(dir, "src/a.js", "// FIXME").includes(`[${hash}]`));
  edit(dir, "b.js", "// FIXME");
  state.addAck(dir, hash, { reason: "later" });
  assert.deepEqual(hook("stop", dir, {}).reason.match(/\w+\.js/g), ["b.js"]);
});

test("an acknowledgement of the text alone still counts", () => {
  const dir = project();
  state.addAck(dir, state.hashConcernBody("leftover FIXME: // FIXME"), { reason: "earlier" });
  assert.match(edit(dir, "a.js", "// FIXME"), /0 open/);
  assert.deepEqual(hook("stop", dir, {}), {});
});

test("the stop hook's hint and the skill run as printed", posixOnly, () => {
  const dir = project();
  const shell = (command) => {
    const PATH = join(PLUGIN, "bin") + delimiter + process.env.PATH;
    const env = { ...process.env, CODEX_PAIR_BACKEND, PATH, CLAUDE_PLUGIN_ROOT: "" };
    return spawnSync(command, { cwd: dir, shell: true, encoding: "utf8", env });
  };
  edit(dir, "a.js", "// FIXME");
  assert.equal(shell(/run: (.*)/.exec(hook("stop", dir, {}).reason)[1]).status, 0);
  assert.deepEqual(hook("stop", dir, {}), {});
  // The agent fills this in as text, and only with the braces.
  const [, command] = /```sh\n(.*)/.exec(read(join(PLUGIN, "skills", "status", "SKILL.md")));
  assert.match(shell(command.replace(/\$\{CLAUDE_PLUGIN_ROOT\}/, PLUGIN)).stdout, /Reviews are on/);
});

test("a running review takes in another edit and holds the stop, and a killed one does not", async (t) => {
  const dir = project();
  const review = await startReview(t, dir, "a.js");
  assert.equal(edit(dir, "a.js", ""), undefined);
  assert.match(state.readLog(dir).entries[0].reason, /^coalesced/);
  assert.match(hook("stop", dir, {}).reason, /a\.js is still running/);
  await review.kill();
  assert.deepEqual(hook("stop", dir, {}), {});
});

test("an edit made during a review is reviewed too", () => {
  const dir = project();
  const meddling = reviewer(`const fs = require("node:fs");
    const { file, content } = JSON.parse(fs.readFileSync(0, "utf8"));
    fs.writeFileSync(file, "second");
    console.log("LOW: saw " + content);`);
  assert.match(edit(dir, "a.js", "first", meddling), /saw first[\s\S]*saw second$/);
});

test("an edit whose hook came during a review is reviewed afterwards, even if that review fails", () => {
  const dir = project();
  const interrupted = reviewer(`const fs = require("node:fs");
    const { file, content } = JSON.parse(fs.readFileSync(0, "utf8"));
    if (content === "first") {
      fs.writeFileSync(file, "second");
      const input = JSON.stringify({ tool_input: { file_path: file } });
      require("node:child_process").execFileSync(process.execPath, [process.env.HOOK], { input });
      process.exit(1);
    }
    console.log("LOW: saw " + content);`);
  const HOOK = join(PLUGIN, "hooks", "post-tool-use.mjs");
  assert.match(edit(dir, "a.js", "first", { ...interrupted, HOOK }), /failed[\s\S]*saw second$/);
  assert.deepEqual(verdicts(dir), ["skipped", "error", "concerns"]);
});

test("each edit of a burst is counted, and only the last is reviewed", async () => {
  const dir = project();
  const file = write(join(dir, "a.js"), "// TODO");
  const gate = join(tempDir(), "gate");
  // Every hook's wait ends when the gate opens, so no timing is involved.
  const gated = write(
    join(tempDir(), "gated.cjs"),
    `const timers = require("node:timers/promises"), sleep = timers.setTimeout;
    timers.setTimeout = async () => { while (!require("node:fs").existsSync(process.env.GATE)) await sleep(20); };`,
  );
  const input = JSON.stringify({ tool_input: { file_path: file } });
  const args = ["--require", gated, join(PLUGIN, "hooks", "post-tool-use.mjs")];
  const hooks = Promise.all(times(8).map(() => node(args, { input, env: { ...ENV, GATE: gate } })));
  const edits = openStore("example-reviewer", { dir: CLAUDE_PLUGIN_DATA, projectDir: dir });
  for (let tries = 0; tries < 3000 && edits.get(file) !== 8; tries++) await Promise.race([hooks, sleep(20)]);
  write(gate, "");
  assert.deepEqual(
    [(await hooks).filter(Boolean).length, edits.get(file), verdicts(dir)],
    [1, 8, ["concerns"]],
  );
});

test("three failures pause reviews until the pause expires", () => {
  const dir = project();
  const broken = reviewer('console.error("no key"); process.exit(1);');
  for (const n of [1, 2, 3, 4]) edit(dir, "a.js", `${n}`, broken);
  const { reason, pluginVersion } = state.readPauseInfo(dir);
  assert.deepEqual([reason, pluginVersion], ["no key", "1.0.0"]);
  edit(dir, "a.js", "5", { CODEX_PAIR_FAILURES_PAUSE_TTL_MS: "0" });
  assert.deepEqual(verdicts(dir), ["error", "error", "error", "skipped", "auto_resumed", "none"]);
});

test("a reviewer that is out of quota pauses reviews at once", () => {
  const dir = project();
  edit(dir, "a.js", "", reviewer("process.exit(75);"));
  assert.equal(state.readPauseInfo(dir).kind, "quota");
});

test("a file's name reaches the reviewer as data", posixOnly, () => {
  const [dir, name] = [project(), `$(touch ran) '";touch ran;.js`];
  const echo = reviewer(
    'console.log("LOW: " + JSON.parse(require("node:fs").readFileSync(0, "utf8")).file);',
  );
  assert.ok(edit(dir, name, "", echo).endsWith(`LOW ${join(dir, name)}`));
  assert.deepEqual(fs.readdirSync(dir).sort(), [name, ".codex-pair"]);
});

test("outside a project the hooks do nothing, and bad input does not block the agent", () => {
  const dir = tempDir();
  assert.deepEqual([edit(dir, "a.js", "// FIXME"), hook("stop", dir, {})], [undefined, {}]);
  assert.deepEqual(fs.readdirSync(dir), ["a.js"]);
  const { status, stderr } = runHook("post-tool-use", dir, "not JSON");
  assert.equal(status, 1);
  assert.match(stderr, /JSON object on stdin/);
});
