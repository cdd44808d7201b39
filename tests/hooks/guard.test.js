import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { beforeEach, test } from "node:test";
import * as hooks from "codex-pair-state/hooks";
import { withLockSync } from "codex-pair-state/lock";
import {
  age,
  filesIn,
  modeOf,
  posixOnly,
  read,
  rootOnly,
  SAVED_FORMS,
  tempDir,
  write,
} from "../support/files.js";
import { inProcess, race } from "../support/processes.js";

const { guardStateDir, guardStateFile, readGuardState, updateGuardState, writeGuardState } = hooks;
const HOUR = 3_600_000;

beforeEach(() => {
  process.env.TMPDIR = tempDir();
});

test("checksums, keys and paths are those of the Python hooks", () => {
  assert.deepEqual(["", "123456789", "é"].map(hooks.cksum), ["0", "3421780262", "235179326"]);
  assert.equal(hooks.guardStateKey("abc", "123456789"), "abc");
  assert.equal(hooks.guardStateKey("", "123456789"), "3421780262");
  assert.equal(hooks.guardStateKey(), hooks.cksum(process.cwd()));
  assert.equal(guardStateFile("a b.é"), join(process.env.TMPDIR, "dev-team-verify-guard", "a b.é.json"));
});

test("no session id leaves the folder or shares a file", () => {
  const ids = ["../x", ".._x", "/x", "..\\x", "..", "C:x", "a\0b", "x".repeat(250), "x".repeat(251), ""];
  for (const id of ids) {
    assert.equal(dirname(guardStateFile(id)), guardStateDir());
    assert.equal(writeGuardState(guardStateFile(id), { id }), true);
  }
  assert.deepEqual(
    ids.map(guardStateFile).map(readGuardState),
    ids.map((id) => ({ id })),
  );
  assert.equal(filesIn(process.env.TMPDIR).length, ids.length);
});

test("state is one line of ASCII, and is read however it was saved", () => {
  const file = guardStateFile("s");
  writeGuardState(file, { hash: "é🛑", count: 1 });
  assert.equal(read(file), '{"hash":"\\u00e9\\ud83d\\uded1","count":1}\n');
  for (const save of Object.values(SAVED_FORMS)) {
    assert.deepEqual(readGuardState(write(file, save('{"a":\n"é"}'))), { a: "é" });
  }
  for (const damaged of ["", "{", "[1]"]) assert.deepEqual(readGuardState(write(file, damaged)), {});
  assert.deepEqual([guardStateFile("missing"), guardStateDir()].map(readGuardState), [{}, {}]);
});

test("the folder is made private, but a folder of the caller's keeps its mode", posixOnly, () => {
  const file = guardStateFile("s");
  updateGuardState(file, () => {});
  assert.deepEqual([guardStateDir(), file].map(modeOf), [0o700, 0o600]);
  const own = tempDir();
  for (const dir of [guardStateDir(), own]) {
    fs.chmodSync(dir, 0o777);
    writeGuardState(join(dir, "s.json"), {});
  }
  assert.deepEqual([guardStateDir(), own].map(modeOf), [0o700, 0o777]);
});

test("nothing is written or removed through a link", posixOnly, () => {
  const outside = age(write(join(tempDir(), "s.json"), "{}"), 5 * HOUR);
  const file = guardStateFile("s");
  fs.symlinkSync(dirname(outside), guardStateDir());
  assert.equal(writeGuardState(file, { a: 1 }), false);
  assert.deepEqual(
    updateGuardState(file, () => ({ a: 1 })),
    { a: 1 },
  );
  assert.equal(hooks.purgeStaleGuardState(guardStateDir()), 0);

  fs.unlinkSync(guardStateDir());
  fs.mkdirSync(guardStateDir());
  fs.symlinkSync(outside, file);
  assert.equal(writeGuardState(file, { a: 1 }), true);
  assert.deepEqual([read(file), read(outside)], ['{"a":1}\n', "{}"]);
});

test("another user's folder is left alone", rootOnly, () => {
  fs.mkdirSync(guardStateDir());
  fs.chownSync(guardStateDir(), 12345, 12345);
  assert.equal(writeGuardState(guardStateFile("s"), {}), false);
  assert.deepEqual(filesIn(guardStateDir()), []);
});

test("a write outside the guard's own folder deletes no neighbour", () => {
  const dir = tempDir();
  const settings = age(write(join(dir, "settings.json"), "{}"), 5 * 3_600_000);
  hooks.writeGuardState(join(dir, "guard.json"), {});
  hooks.updateGuardState(join(dir, "guard.json"), () => ({ n: 1 }));
  assert.equal(read(settings), "{}");
});

test("files go after four hours, on a purge and on a write", () => {
  const aged = (name, hours) => age(write(join(guardStateDir(), name), "{}"), hours * HOUR);
  assert.equal(hooks.purgeStaleGuardState(guardStateDir()), 0);
  aged("fresh.json", 3.9);
  aged("other.txt", 5);
  aged("stale.json", 4.1);
  assert.equal(hooks.purgeStaleGuardState(guardStateDir()), 1);
  aged("stale.json", 4.1);
  writeGuardState(guardStateFile("s"), {});
  assert.deepEqual(filesIn(guardStateDir()), ["fresh.json", "other.txt", "s.json"]);
});

test("an update holds the lock of /lock, and a failed one changes nothing", () => {
  const file = guardStateFile("s");
  const result = updateGuardState(file, (state) => {
    assert.throws(() => withLockSync(file, () => {}), { code: "EDEADLK" });
    state.count = 1;
  });
  assert.deepEqual(result, { count: 1 });
  assert.throws(() => updateGuardState(file, () => assert.fail("mine")), /mine/);
  assert.throws(() => updateGuardState(file, async () => ({})), /returned a promise/);
  assert.throws(() => updateGuardState(file, (state) => state.count++), /result of update must be an object/);
  for (const data of [[], { seen: new Set(["a"]) }, { count: Number.NaN }])
    assert.throws(() => writeGuardState(file, data), /^TypeError.*data/);
  assert.deepEqual([read(file), fs.readdirSync(guardStateDir())], ['{"count":1}\n', ["s.json"]]);
});

test("an update keeps what a Python hook writes meanwhile, and warns where both changed one value", async (t) => {
  const data = { file: guardStateFile("s") };
  const body = async ({ api, fs, file }) => {
    const countBeside = (theirs) =>
      api.updateGuardState(file, ({ n = 0 }) => {
        fs.writeFileSync(file, theirs);
        return { n: n + 1 };
      });
    return [
      countBeside('{"list": [\n1]}'),
      fs.readFileSync(file, "utf8"),
      countBeside('{"n": 5, "list": [1]}'),
    ];
  };
  const child = inProcess(t, body, data);
  assert.deepEqual(await child.result(), [{ list: [1], n: 1 }, '{"list":[1],"n":1}\n', { n: 2 }]);
  assert.match(child.output.stderr, /^.*ECOMPROMISED: another program changed "n" too.*\n$/);
  assert.equal(read(data.file), '{"n": 5, "list": [1]}');
});

test("an update does not bring back a state that another hook has removed meanwhile", async (t) => {
  const file = write(guardStateFile("s"), '{"n":1}');
  const body = async ({ api, fs, file }) =>
    api.updateGuardState(file, ({ n }) => {
      fs.rmSync(file);
      return { n: n + 1 };
    });
  const child = inProcess(t, body, { file });
  assert.deepEqual([await child.result(), fs.existsSync(file)], [{ n: 2 }, false]);
  assert.match(child.output.stderr, /^.*ECOMPROMISED: another program removed.*\n$/);
});

test("an update of a stale file is written, and not swept away first", () => {
  const file = age(write(guardStateFile("s"), '{"n":1}'), 5 * HOUR);
  updateGuardState(file, ({ n }) => ({ n: n + 1 }));
  assert.deepEqual(readGuardState(file), { n: 2 });
});

test("processes on both backends lose no update", async (t) => {
  const data = { file: guardStateFile("s") };
  const count = async ({ api, tell, hear, file }) => {
    const go = hear();
    await tell();
    await go;
    for (let round = 0; round < 10; round++) api.updateGuardState(file, ({ n = 0 }) => ({ n: n + 1 }));
  };
  await race(t, 4, count, data);
  assert.deepEqual(readGuardState(data.file), { n: 40 });
});
