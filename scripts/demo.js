// `npm run demo`: runs the example plugin's hooks, each as a process of its own, in a temporary project.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fail, ROOT } from "./lib/run.js";

await import("./build.js");

const stage = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "codex-pair-demo-")));
const [plugin, project] = [join(stage, "plugin"), join(stage, "shop")];
process.on("SIGINT", () => process.exit(130));
process.on("exit", () => fs.rmSync(stage, { recursive: true, force: true, maxRetries: 5 }));

// The story must not depend on the settings of whoever runs it, except for the backend.
const isSetting = (/** @type {string} */ name) =>
  /^(CODEX_PAIR_.*_(MS|BYTES)|CODEX_PAIR_DISABLED|EXAMPLE_.*)$/.test(name);
const environment = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetting(name)));

fs.cpSync(join(ROOT, "examples", "plugin"), plugin, { recursive: true });
installCommand();
write(join(project, ".codex-pair", "context.md"), "---\nblockOn: HIGH\n---\nA small shop.\n");

chapter("A review", "The agent edits cart.js, and the PostToolUse hook reviews it.");
const cart = "// FIXME: rounds down\nexport const total = (sum) => Math.floor(sum);\n";
show(await edit("cart.js", cart), "Reviewed");

chapter("A cache hit", "The agent saves the same content again. No reviewer runs.");
show(await edit("cart.js", cart), "From the cache");

chapter("Two edits coalesced", "A second edit of tax.js arrives while the first is being reviewed.");
await coalesce();

chapter("A repeated concern escalates", "The agent edits cart.js twice more, and leaves the FIXME in.");
await edit("cart.js", `${cart}export const empty = [];\n`);
show(await edit("cart.js", `${cart}export const none = [];\n`), "BLOCKING");
console.log("\nThe Stop hook does not let it finish:");
show(await hook("stop", {}), "Fix it");

chapter("What was found", "The command shows the concern, and the hash that would acknowledge it.");
await command("findings");
await command("why", "cart.js");

chapter("A review that is out of date", "Someone changes tax.js in an editor, where no hook sees it.");
write(join(project, "tax.js"), "export const rate = 0.21;\n");
await command("why", "tax.js");

chapter("Three failures pause reviews", "The reviewer breaks.");
const broken = reviewer("broken", 'console.error("401: the API key has expired"); process.exit(1);');
for (const attempt of [1, 2, 3]) {
  show(await edit("pay.js", `// attempt ${attempt}\n`, broken), attempt < 3 ? "failed" : "paused");
}
await edit("pay.js", "// not reviewed\n");
await command("status");

chapter("An automatic resume", "The plugin is updated, which ends a pause for failures at the next edit.");
write(join(plugin, ".claude-plugin", "plugin.json"), '{ "name": "example-reviewer", "version": "1.0.1" }');
show(await edit("cart.js", "export const total = (sum) => Math.round(sum);\n"), "resumed");

chapter("What it left behind", "The command reads the same state.");
await command("log");
await command("stats");
await command("status");

/** The first review waits at a gate until the second hook has come and gone, so no timing is involved. */
async function coalesce() {
  const gated = reviewer(
    "gated",
    `import { existsSync, writeFileSync } from "node:fs";
    const at = (name) => new URL(name, import.meta.url);
    writeFileSync(at("arrived"), "");
    while (existsSync(at("gate"))) await new Promise((resolve) => setTimeout(resolve, 10));
    await import("./plugin/lib/local-reviewer.mjs");`,
  );
  write(join(stage, "gate"), "");
  let hasEnded = false;
  const first = edit("tax.js", "export const rate = 0.2;\n", gated).finally(() => {
    hasEnded = true;
  });
  while (!hasEnded && !fs.existsSync(join(stage, "arrived"))) await sleep(10);
  await edit("tax.js", "export const rate = 0.2; // TODO: by country\n", gated);
  console.log("The second hook finds the file locked, and leaves at once:");
  await command("log", "-n", "1");
  fs.rmSync(join(stage, "gate"));
  console.log("\nThe first hook finishes, sees that the file has changed, and reviews that too:");
  show(await first, "TODO");
}

/** Puts the command on the PATH, as a global install does. On Windows a link would need a privilege. */
function installCommand() {
  if (process.platform === "win32") return;
  fs.mkdirSync(join(stage, "bin"));
  fs.symlinkSync(join(ROOT, "dist", "cli.mjs"), join(stage, "bin", "codex-pair-state"));
  environment.PATH = join(stage, "bin") + delimiter + environment.PATH;
}

/**
 * Writes a reviewer, and gives the variables that select it.
 * @type {(name: string, source: string) => NodeJS.ProcessEnv}
 */
function reviewer(name, source) {
  write(join(stage, `${name}.mjs`), source);
  return { EXAMPLE_REVIEWER: `node ../${name}.mjs` };
}

/** @type {(name: string, content: string, env?: NodeJS.ProcessEnv) => Promise<string>} */
function edit(name, content, env) {
  const file = join(project, name);
  write(file, content);
  return hook("post-tool-use", { tool_name: "Write", tool_input: { file_path: file } }, env);
}

/**
 * What a hook tells the agent.
 * @type {(name: string, event: object, env?: NodeJS.ProcessEnv) => Promise<string>}
 */
async function hook(name, event, env) {
  const child = spawn(process.execPath, [join(plugin, "hooks", `${name}.mjs`)], {
    cwd: project,
    env: { ...environment, CLAUDE_PLUGIN_ROOT: plugin, CLAUDE_PLUGIN_DATA: join(stage, "data"), ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  child.stdin.end(JSON.stringify({ cwd: project, ...event }));
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
  if (status !== 0) fail(`The ${name} hook failed.`);
  const { systemMessage, reason } = JSON.parse(output || "{}");
  return systemMessage ?? reason ?? "";
}

/** @param {string[]} args */
async function command(...args) {
  console.log(`\n$ codex-pair-state ${args.join(" ")}`);
  const child = spawn(process.execPath, [join(ROOT, "dist", "cli.mjs"), ...args], {
    cwd: project,
    env: environment,
    stdio: "inherit",
  });
  const [status] = await once(child, "close");
  if (status !== 0) fail("The command failed.");
}

/**
 * Prints what a hook said, and ends the demo if that is not what the story promised.
 * @type {(message: string, promised: string) => void}
 */
function show(message, promised) {
  console.log(message.replace(/^/gm, "  | "));
  if (!message.includes(promised)) fail(`The hook should have said "${promised}".`);
}

/** @type {(title: string, story: string) => void} */
function chapter(title, story) {
  console.log(`\n== ${title} ==\n${story}`);
}

/** @type {(path: string, content: string) => void} */
function write(path, content) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
}
