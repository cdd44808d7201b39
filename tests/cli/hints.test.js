// A hint is pasted into the shell that started the command, and must run there.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { isPaused } from "codex-pair-state";
import { CLI, posixOnly, tempDir, write } from "../support/files.js";
import { log, project, review, source } from "./project.js";
import { environment } from "./support.js";

/** A shell in `cwd` that no package manager started, with `folders` on its PATH too. */
const shell =
  (cwd, ...folders) =>
  (line) => {
    const env = Object.fromEntries(Object.entries(environment()).filter(([name]) => !/^npm_/i.test(name)));
    if (folders.length > 0) env.PATH = [...folders, env.PATH].join(delimiter);
    const { status, stdout, stderr } = spawnSync(line, { cwd, env, shell: true, encoding: "utf8" });
    assert.equal(status, 0, `${line}: ${stderr}`);
    return stdout;
  };

const hintIn = (output) => /^(?:Next|To accept one): (.*)\n$/m.exec(output)[1];

function link(folder) {
  fs.mkdirSync(folder, { recursive: true });
  fs.symlinkSync(CLI, join(folder, "codex-pair-state"));
  return folder;
}

test("hints lead from another folder to a file's findings, and on to their acknowledgement", () => {
  const [dir, sh] = [project(), shell(tempDir())];
  const file = source(dir, "it's (a) file.js");
  log(dir, review(file, { high: ["grave"] }));
  const findings = sh(hintIn(sh(`"${process.execPath}" "${CLI}" why "${file}"`)));
  assert.match(sh(hintIn(findings)), /^Acknowledged[\s\S]*grave/);
});

test("a file's name never becomes an option or a command", posixOnly, () => {
  const dir = project();
  const sh = shell(dir, link(tempDir()));
  log(dir, review(source(dir, "-$(touch x).js"), { high: ["grave"] }));
  assert.match(sh(hintIn(sh("codex-pair-state why -- '-$(touch x).js'"))), /grave/);
  assert.ok(!fs.existsSync(join(dir, "x")));
});

test("the program is spelled as it was started", posixOnly, () => {
  const dir = project();
  link(join(dir, "node_modules", ".bin"));
  write(join(dir, "package.json"), JSON.stringify({ scripts: { status: "codex-pair-state status" } }));
  for (const [sh, line, hint] of [
    [shell(dir, link(tempDir())), "codex-pair-state status", /^codex-pair-state resume$/],
    [shell(dir), "npx --offline codex-pair-state status", /^npx codex-pair-state resume$/],
    [shell(dir), "npm run --silent status", /node\S* node_modules\/\.bin\/codex-pair-state resume$/],
    [shell(tempDir()), `npx --offline --prefix '${dir}' codex-pair-state status --dir '${dir}'`, /node\S* /],
  ]) {
    write(join(dir, ".codex-pair/state/paused"), "");
    const printed = hintIn(sh(line));
    assert.match(printed, hint);
    sh(printed);
    assert.equal(isPaused(dir), false);
  }
});
