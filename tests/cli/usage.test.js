import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CLI, linuxOnly, posixOnly, ROOT, read, tempDir, times, write } from "../support/files.js";
import { ago, at, autoPause, jsonLines, log, project, review, source } from "./project.js";
import { run, runJson, start } from "./support.js";

const COMMANDS = "status doctor why findings log stats pause resume ack store telemetry adopt vendor".split(
  " ",
);
const { version } = JSON.parse(read(join(ROOT, "package.json")));

test("the help lists every command, and each has its own with examples", () => {
  const cwd = tempDir();
  const overview = run(cwd, ["--help"]);
  assert.deepEqual([overview.status, overview.stderr], [0, ""]);
  for (const name of COMMANDS) {
    assert.match(overview.stdout, new RegExp(`^  ${name} +\\w`, "m"));
    const { status, stdout } = run(cwd, [name, "--help"]);
    assert.equal(status, 0);
    assert.match(stdout, new RegExp(`--dir DIR[^]*--json[^]*Examples\n  codex-pair-state ${name}`));
  }
  assert.equal(run(cwd, ["help", "log"]).stdout, run(cwd, ["log", "-h"]).stdout);
});

test("the file runs by itself and tells the version", posixOnly, () => {
  assert.equal(spawnSync(CLI, ["--version"], { encoding: "utf8" }).stdout, `${version}\n`);
});

test("wrong usage exits with 2, names the mistake on stderr and changes nothing", () => {
  const dir = project();
  for (const [args, message] of [
    [[], /give a command: status, doctor/],
    [["stauts"], /unknown command "stauts"\. Did you mean status\?/],
    [["doc"], /Did you mean doctor\?/],
    [["constructor"], /unknown command "constructor"\.\n/],
    [["doctor", "--fixx"], /unknown option --fixx\. Did you mean --fix\?/],
    [["pause", "--fix"], /unknown option --fix/],
    [["pause", "now"], /unexpected argument "now"/],
    [["pause", "--json=yes"], /--json takes no value/],
    [["pause", "--dir", "--json"], /--dir needs a value/],
    [["pause", "--dir="], /--dir needs a value/],
    [["log", "-n", "-1"], /-n takes a whole number, not "-1"/],
    [["log", "--since", "2"], /--since takes a duration/],
    [["--since", "2026-02-30", "log"], /--since takes a duration/],
    [["why"], /name a FILE/],
    [["why", "."], /is a folder/],
    [["stats", "--since", "soon"], /--since takes a duration/],
    [["ack"], /give one of/],
    [["ack", "abc"], /needs a REASON/],
    [["ack", "--list", "--remove", "abc"], /give one of/],
    [["vendor"], /name the folder/],
  ]) {
    const { status, stdout, stderr } = run(dir, args);
    assert.deepEqual([status, stdout], [2, ""], args.join(" "));
    assert.match(stderr, message);
  }
  assert.deepEqual(fs.readdirSync(at(dir, "")), ["context.md"]);
});

test("the project is found from below, or named with --dir on either side of the command", () => {
  const dir = project({ "state/paused": "" });
  const below = join(write(join(dir, "src", "a.js"), ""), "..");
  assert.deepEqual(runJson(below, ["status"]).pause, { manual: true });
  assert.deepEqual(runJson(tempDir(), ["--dir", dir, "status"]).pause, { manual: true });
  assert.match(run(tempDir(), ["status", "--dir", dir]).stdout, /Next: .*cli\.mjs\S* resume --dir \S/);
  assert.match(run(dir, ["status", "--dir", "src"]).stderr, /no project in .*src.*Did you mean --dir /);
});

test("outside a project it says where it looked, and creates nothing", () => {
  const cwd = tempDir();
  for (const args of [["status"], ["doctor"], ["pause"], ["pause", "--dir", "."]]) {
    const { status, stdout, stderr } = run(cwd, args, { env: { HOME: cwd, USERPROFILE: cwd } });
    assert.deepEqual([status, stdout], [1, ""]);
    assert.ok(stderr.includes(cwd) && stderr.includes(".codex-pair"), stderr);
  }
  assert.deepEqual(fs.readdirSync(cwd), []);
});

test("a backend that cannot load is told once, under one name", () => {
  const { status, stderr } = run(project(), ["log"], { env: { CODEX_PAIR_BACKEND: "fast" } });
  assert.equal(status, 1);
  assert.match(stderr, /^codex-pair-state: CODEX_PAIR_BACKEND must be .*\n$/);
});

test("a closed pipe ends it quietly", async (t) => {
  const dir = project({
    "log.jsonl": jsonLines(times(20_000).map((n) => ({ verdict: "none", file: `${n}` }))),
  });
  const { child, output, ended } = start(t, dir, ["log", "-n", "20000"]);
  child.stdout.once("data", () => child.stdout.destroy());
  assert.deepEqual([await ended, output.stderr], [0, ""]);
});

const hasScript = spawnSync("script", ["--version"]).status === 0;

test("colour needs a terminal, and NO_COLOR turns it off", {
  skip: linuxOnly.skip || (!hasScript && "needs script(1)"),
}, () => {
  const dir = project();
  const onTerminal = (more) =>
    spawnSync("script", ["-qec", '"$NODE" "$CLI" status', "/dev/null"], {
      cwd: dir,
      encoding: "utf8",
      env: { ...process.env, NODE: process.execPath, CLI, TERM: "xterm", NO_COLOR: "", ...more },
      timeout: 20_000,
    }).stdout;
  assert.ok(onTerminal().startsWith("\x1b[32mReviews are on."));
  for (const plain of [onTerminal({ NO_COLOR: "1" }), run(dir, ["status"]).stdout]) {
    assert.ok(plain.startsWith("Reviews are on.") && !plain.includes("\x1b"));
  }
});

test("no escape sequence gets through from any file or argument, and JSON keeps the value", () => {
  const text = "a\x1b[2J\x1b]0;b\x07\x9b1m\u202e\r\x7fc";
  const entry = (verdict) => ({ timestamp: ago(0), verdict, file: text, reason: text });
  const dir = project({
    "log.jsonl": jsonLines([entry("none"), entry("skipped"), entry(text)]),
    "state/paused": autoPause("quota", 0, { reason: text, resetHint: text }),
    "state/acks.json": JSON.stringify({ [text]: { reason: text, ts: text } }),
    "events.jsonl": jsonLines(["command", "skill", "gate"].map((event) => ({ event, name: text }))),
    ...(!posixOnly.skip && { [`state/acks/${text}.json`]: "{" }),
  });
  write(at(dir, "context.md"), `---\n${text}: 1\n---\n`);
  log(dir, review(source(dir, "a.js"), { high: [text] }));
  const telemetry = ["telemetry", "--log", at(dir, "events.jsonl")];
  for (const args of [
    ["status"],
    ["doctor"],
    ["log"],
    ["findings"],
    ["stats"],
    ["why", text],
    ["ack", "--list"],
    ["ack", text, text],
    telemetry,
    [text],
  ]) {
    for (const form of [[], ["--json"]]) {
      const { stdout, stderr } = run(dir, [...args, ...form]);
      assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /[\p{Cc}\u202e]/u, args[0]);
      assert.match(stdout + stderr, /a\\u001b\[2J/, args[0]);
    }
  }
  assert.equal(runJson(dir, ["status"]).pause.reason, text);
});

test("vendor writes a copy whose own command runs, and refuses a folder in use", () => {
  const [cwd, dir] = [tempDir(), project({ "state/paused": "" })];
  assert.match(run(cwd, ["vendor", "copy"]).stdout, /^Wrote \d+ files to .*copy\./);
  const copy = runJson(cwd, ["vendor", "copy"]);
  assert.ok(copy.dir === join(cwd, "copy") && copy.files.includes("cli.mjs"));

  const vendored = { cli: join(copy.dir, "cli.mjs"), env: { CODEX_PAIR_BACKEND: "" } };
  assert.equal(run(dir, ["--version"], vendored).stdout, `${version}\n`);
  assert.match(run(dir, ["status"], vendored).stdout, /Next: .*copy.cli\.mjs"? resume/);
  run(dir, ["resume"], vendored);
  assert.match(run(dir, ["doctor"], vendored).stdout, /wasm .* vendored copy[\s\S]*No problems found/);

  const refused = run(cwd, ["vendor", dir]);
  assert.deepEqual([refused.status, refused.stdout], [1, ""]);
  assert.match(refused.stderr, /context\.md/);
});
