// `findings`, and `ack` on what it shows.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { addAck, hashConcernBody, readAcks } from "codex-pair-state";
import widthOf from "string-width";
import { age, posixOnly, read, SAVED_FORMS, tempDir, times, write } from "../support/files.js";
import { ago, at, log, project, review, source } from "./project.js";
import { run, runJson } from "./support.js";

const TEXT = "The total is rounded down.";
const HASH = hashConcernBody(`${join("src", "pay.js")}:${TEXT}`);

function shop() {
  const dir = project();
  log(dir, review(source(dir, "src/pay.js"), { high: [TEXT], low: ["A typo."] }));
  return dir;
}

const texts = (dir, ...args) => runJson(dir, ["findings", ...args]).map(({ text }) => text);

test("it shows each existing file's last review, gravest first", () => {
  const dir = project();
  const [a, b, fixed] = ["a.js", "b.js", "fixed.js"].map((name) => source(dir, name));
  const timestamp = ago(60_000);
  log(dir, review(a, { high: ["earlier"] }), review(fixed, { high: ["fixed"] }), review(fixed));
  log(dir, review(b, { high: ["grave"] }, { verdict: "cached", timestamp }), { file: b, verdict: "skipped" });
  log(
    dir,
    review(a, { low: ["slight"], med: ["middling"] }),
    review(join(dir, "gone.js"), { high: ["gone"] }),
  );
  age(b, 0);
  const [hash, middling, slight] = ["b.js:grave", "a.js:middling", "a.js:slight"].map(hashConcernBody);
  assert.deepEqual(runJson(dir, ["findings", "b.js"]), [
    { file: b, severity: "high", text: "grave", hash, acknowledged: false, at: timestamp },
  ]);
  assert.deepEqual(texts(dir), ["grave", "middling", "slight"]);
  const [screen, hint] = run(dir, ["findings"]).stdout.split("To accept one: ");
  assert.equal(
    screen,
    `HIGH  ${hash}  b.js, 1 minute ago, edited since
      grave

MED   ${middling}  a.js, 1 minute ago
      middling

LOW   ${slight}  a.js, 1 minute ago
      slight

3 open findings: 1 high, 1 medium, 1 low.
`,
  );
  assert.ok(hint.includes(` ack ${hash} `));
  assert.equal(run(dir, ["findings", "fixed.js"]).stdout, "No open findings in fixed.js.\n");
  assert.match(run(dir, ["findings", "new.js"]).stdout, /no review of new\.js.*\nNext: .* why new\.js\n$/);
});

test("the hash is the gate's through links, and for a text that was cut inside an emoji", posixOnly, () => {
  const [dir, link] = [project(), join(tempDir(), "link")];
  fs.symlinkSync(dir, link);
  fs.symlinkSync(source(dir, "lib/real.js"), join(dir, "alias.js"));
  const cut = "한 😀".slice(0, -1);
  log(
    dir,
    review(join(dir, "lib/real.js"), { high: ["earlier"] }),
    review(join(link, "alias.js"), { high: [cut] }),
  );
  const hashes = runJson(dir, ["findings", "--dir", link]).map(({ hash }) => hash);
  assert.deepEqual(hashes, [hashConcernBody(`lib/real.js:${cut}`)]);
});

test("a log reads the same however it was saved, and around entries of any shape", () => {
  const dir = shop();
  const [file, clean] = [source(dir, "odd.js"), read(at(dir, "log.jsonl"))];
  for (const save of Object.values(SAVED_FORMS)) {
    write(at(dir, "log.jsonl"), save(clean));
    assert.deepEqual(texts(dir), [TEXT, "A typo."]);
  }
  write(at(dir, "log.jsonl"), `${clean}{"torn\n`);
  log(
    dir,
    { verdict: "none", file: 1 },
    { file, verdict: "concerns", timestamp: {}, concerns: { high: "x", low: [1, "odd"] } },
  );
  assert.deepEqual(texts(dir), [TEXT, "odd", "A typo."]);
  assert.match(run(dir, ["findings"]).stderr, /1 damaged line/);
});

test("text is wrapped to the terminal, and none of it is lost", () => {
  const dir = project();
  const text = `${"Some words ".repeat(30)}\n${"合計".repeat(60)}`;
  log(dir, review(source(dir, "a.js"), { med: [text] }));
  for (const width of [40, 80, 120]) {
    const lines = run(dir, ["findings"], { env: { COLUMNS: `${width}` } })
      .stdout.split("\n")
      .slice(0, -2);
    assert.equal(Math.max(...lines.map((line) => widthOf(line))), width);
    assert.ok(lines.join("").replaceAll(" ", "").includes(text.replace(/\s/g, "")));
  }
});

test("ack takes a hash in brackets, in upper case or cut short, and shows the concern", () => {
  for (const typed of [HASH, `[${HASH}]`, HASH.toUpperCase(), ` [${HASH.slice(0, 6)}`]) {
    const dir = shop();
    const { stdout, stderr } = run(dir, ["ack", typed, "by design"]);
    assert.ok(stderr === "" && stdout.startsWith(`Acknowledged ${HASH}.\n`) && stdout.includes(TEXT), stdout);
    assert.deepEqual(Object.keys(readAcks(dir)), [HASH]);
    assert.deepEqual(runJson(dir, ["ack", typed, "again"]), { hash: HASH, reason: "again" });
    assert.deepEqual(runJson(dir, ["ack", "--remove", typed]), { hash: HASH, removed: true });
  }
});

test("an acknowledged concern needs --all, and stays in ack --list after its file has moved on", () => {
  const dir = shop();
  addAck(dir, HASH, { reason: "by design" });
  assert.deepEqual(texts(dir), ["A typo."]);
  assert.match(run(dir, ["findings"]).stdout, /--all adds 1 acknowledged one\./);
  assert.deepEqual(
    runJson(dir, ["findings", "--all"]).map(({ acknowledged }) => acknowledged),
    [true, false],
  );
  log(dir, review(join(dir, "src/pay.js")));
  fs.rmSync(join(dir, "src"), { recursive: true });
  assert.match(run(dir, ["ack", "--list"]).stdout, /by design\n +src.pay\.js \(high\): The total is/);
});

test(
  "ack --list and log --file follow a link to the project after the file's folder is gone",
  posixOnly,
  () => {
    const [dir, link] = [project(), join(tempDir(), "link")];
    fs.symlinkSync(dir, link);
    log(dir, review(join(link, "src/old/pay.js"), { high: [TEXT] }));
    addAck(dir, hashConcernBody(`src/old/pay.js:${TEXT}`), { reason: "by design" });
    for (const top of [dir, link]) {
      assert.match(
        run(dir, ["ack", "--list", "--dir", top]).stdout,
        /src.old.pay\.js \(high\): The total is/,
      );
      assert.equal(runJson(dir, ["log", "--file", "src/old/pay.js", "--dir", top]).verdict, "concerns");
    }
  },
);

test("a finding that was logged as a count alone, as Pi does, is open and has no hash", () => {
  const dir = project();
  const file = source(dir, "a.js");
  log(dir, { file, verdict: "concerns", source: "pi", counts: { high: 1, med: 0, low: 2 } });
  const listed = runJson(dir, ["findings"]).map(({ severity, hash }) => `${severity} ${hash}`);
  assert.deepEqual(listed, ["high null", "low null", "low null"]);
  assert.match(run(dir, ["findings"]).stdout, /only a count[\s\S]*3 open findings: 1 high, 2 low\.\n$/);
  assert.match(run(dir, ["status"]).stdout, /Findings +1 high and open, in a\.js/);
  assert.match(runJson(dir, ["why", "a.js"]).reason, /3 open concerns/);
  log(dir, { file, verdict: "concerns", counts: { high: 1e15, low: -1 } });
  assert.equal(runJson(dir, ["findings"]).length, 100);
});

test("an ambiguous prefix lists the candidates, and changes nothing", () => {
  const dir = project();
  const hashOf = (text) => hashConcernBody(`a.js:${text}`);
  const [one, two] = times(200)
    .map((n) => `concern ${n}`)
    .filter((text) => hashOf(text).startsWith("a"));
  log(dir, review(source(dir, "a.js"), { high: [one, two], low: [one] }));
  const { status, stdout, stderr } = run(dir, ["ack", "a", "fine"]);
  assert.deepEqual([status, readAcks(dir)], [1, {}]);
  for (const text of [one, two]) assert.ok(stdout.includes(text) && stderr.includes(hashOf(text)));

  assert.equal(runJson(dir, ["ack", hashOf(one), "fine"]).hash, hashOf(one));
  assert.equal(runJson(dir, ["ack", "a", "the one that is still open"]).hash, hashOf(two));
  assert.match(run(dir, ["ack", "--remove", "a"]).stderr, /ambiguous/);
  assert.equal(run(dir, ["ack", "--remove", "[]"]).status, 1);
  assert.equal(Object.keys(readAcks(dir)).length, 2);
});

test("the hash of a text alone is stored, and is told from the gate's", () => {
  const [dir, typed] = [shop(), hashConcernBody(TEXT)];
  const { status, stdout } = run(dir, ["ack", typed, "fine"]);
  assert.deepEqual([status, Object.keys(readAcks(dir))], [0, [typed]]);
  assert.ok(stdout.includes("acknowledges no open finding") && stdout.includes(`HIGH  ${HASH}`), stdout);
  assert.match(run(dir, ["ack", "[]", "fine", "--json"]).stderr, /acknowledges no open finding/);
  assert.deepEqual(texts(dir), [TEXT, "A typo."]);
});

test("a log that cannot be read fails the questions, but not an acknowledgement", () => {
  const dir = project({ "log.jsonl/inside": "" });
  for (const args of [["findings"], ["stats"], ["why", "a.js"]]) {
    const { status, stdout, stderr } = run(dir, args);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /log\.jsonl/);
  }
  assert.match(run(dir, ["ack", HASH, "fine"]).stderr, /the log cannot be read/);
  assert.match(run(dir, ["ack", "--list"]).stdout, /fine/);
});
