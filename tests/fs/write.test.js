import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as api from "codex-pair-state/fs";
import { acquireLock } from "codex-pair-state/lock";
import { freshPath, modeOf, posixOnly, read, SAVED_FORMS, tempDir, times, write } from "../support/files.js";
import { inProcess, race } from "../support/processes.js";

const beside = (path) => fs.readdirSync(join(path, "..")).sort();
const named = (name) => ({ name: "TypeError", message: new RegExp(`^(\\w+: )?${name} `) });

for (const suffix of ["", "Sync"]) {
  const [writeFileAtomic, appendLine, updateJson] = ["writeFileAtomic", "appendLine", "updateJson"].map(
    (name) =>
      async (...args) =>
        api[name + suffix](...args),
  );

  describe(`writeFileAtomic${suffix}`, () => {
    test("writes text and bytes, under the longest name, in new folders", async () => {
      const path = join(tempDir(), "a", "b", "x".repeat(255));
      assert.equal(await writeFileAtomic(path, "é", { verify: true }), true);
      assert.equal(read(path), "é");
      await writeFileAtomic(path, new DataView(Uint8Array.of(0, 104, 105, 0).buffer, 1, 2));
      assert.deepEqual([read(path), beside(path).length], ["hi", 1]);
    });

    test("keeps mode and owner, unless a mode is given", posixOnly, async () => {
      const path = write(freshPath(), "old");
      if (process.geteuid() === 0) fs.chownSync(path, 1234, 5678);
      fs.chmodSync(path, 0o2776);
      const identity = ({ uid, gid, mode } = fs.statSync(path)) => [uid, gid, mode];
      const before = identity();
      await writeFileAtomic(path, "new");
      assert.deepEqual(identity(), before);
      await writeFileAtomic(path, "new", { mode: 0o600 });
      assert.equal(modeOf(path), 0o600);
    });

    test("writes through a chain of links, even a dangling one, and refuses a loop", posixOnly, async () => {
      const dir = tempDir();
      for (const [link, target] of Object.entries({ first: "second", second: "new/real", loop: "loop" })) {
        fs.symlinkSync(target, join(dir, link));
      }
      await writeFileAtomic(join(dir, "first"), "new");
      assert.deepEqual(
        [read(join(dir, "new", "real")), fs.readlinkSync(join(dir, "second"))],
        ["new", "new/real"],
      );
      await assert.rejects(writeFileAtomic(join(dir, "loop"), ""), { code: "ELOOP" });
    });

    test("a failure names its cause, or is false with failOpen", async () => {
      const path = tempDir();
      await assert.rejects(writeFileAtomic(path, ""), { code: "EISDIR", syscall: "open", path });
      assert.equal(await writeFileAtomic(path, "", { failOpen: true }), false);
      await assert.rejects(writeFileAtomic(path, 7, { failOpen: true }), named("data"));
      await assert.rejects(writeFileAtomic(path, "", { mode: "644" }), named("mode"));
      await assert.rejects(writeFileAtomic(freshPath(), "", 0o600), named("options"));
      await assert.rejects(writeFileAtomic(`${freshPath()}/`, ""), named("path"));
    });
  });

  describe(`appendLine${suffix}`, () => {
    test("adds exactly one line, never glued to a torn one", async () => {
      const path = write(freshPath(), "torn");
      assert.deepEqual([await appendLine(path, "a"), await appendLine(path, "b\n")], [true, true]);
      await assert.rejects(appendLine(path, "c\nd", { failOpen: true }), named("line"));
      assert.deepEqual([read(path), beside(path)], ["torn\na\nb\n", ["file"]]);
    });

    test("past maxBytes it keeps the newest half", async () => {
      const path = join(tempDir(), "new", "file");
      for (const n of times(10)) await appendLine(path, `line${n}`, { maxBytes: 60 });
      assert.equal(read(path).length, 60);
      await appendLine(path, "last", { maxBytes: 60 });
      assert.equal(read(path), "line5\nline6\nline7\nline8\nline9\nlast\n");
    });

    test("refuses a link", posixOnly, async () => {
      const [path, real] = [freshPath(), write(freshPath(), "")];
      fs.symlinkSync(real, path);
      await assert.rejects(appendLine(path, "a"), { code: "ELOOP" });
      assert.deepEqual([await appendLine(path, "a", { failOpen: true }), read(real)], [false, ""]);
    });

    test("takes withLock's lock, and with failOpen appends without it but cuts nothing", async () => {
      const path = write(freshPath(), "old\n");
      const lock = await acquireLock(path);
      await assert.rejects(appendLine(path, "a", { timeoutMs: 0 }), {
        code: suffix ? "EDEADLK" : "ELOCKTIMEOUT",
      });
      assert.equal(await appendLine(path, "b", { timeoutMs: 0, failOpen: true, maxBytes: 2 }), true);
      lock.release();
      assert.equal(read(path), "old\nb\n");
    });
  });

  describe(`updateJson${suffix}`, () => {
    test("writes a result or a mutation, from a copy of initial", async () => {
      const [path, initial] = [write(freshPath(), " \n"), { list: [] }];
      assert.deepEqual(await updateJson(path, (value) => void value.list.push(1), { initial }), {
        list: [1],
      });
      assert.deepEqual([read(path), initial], ['{\n  "list": [\n    1\n  ]\n}\n', { list: [] }]);
      assert.equal(await updateJson(write(path, "0"), () => null), null);
      assert.equal(await updateJson(path, (value) => value, { initial }), null);
    });

    test("an unchanged value, or a callback that throws, leaves the bytes", async () => {
      const path = write(freshPath(), '{ "a" :1.0 }');
      await updateJson(path, (value) => ({ ...value }));
      await assert.rejects(
        updateJson(path, () => assert.fail("mine")),
        { message: "mine" },
      );
      await assert.rejects(
        updateJson(path, () => Symbol()),
        named("the result of update"),
      );
      await assert.rejects(
        updateJson(path, () => JSON.parse("[".repeat(200) + "]".repeat(200))),
        TypeError,
      );
      assert.deepEqual([read(path), beside(path)], ['{ "a" :1.0 }', ["file"]]);
    });

    test("keeps encoding, indentation, line ends, key order and the spelling of what it did not change", async () => {
      const text = (n, indent) =>
        `{\n${indent}"id": 12345678901234567890,\n${indent}"7": "\\u00e9",\n${indent}"n": ${n}\n}\n`;
      const { "with CRLF and blank lines": _, ...forms } = SAVED_FORMS;
      for (const saved of [
        ...Object.values(forms),
        (json) => json.replace(/\s/g, ""),
        (json) => json.trimEnd(),
      ]) {
        for (const indent of ["\t", "    "]) {
          const path = write(freshPath(), saved(text(1, indent)));
          await updateJson(path, (value) => void value.n++);
          assert.deepEqual(fs.readFileSync(path), Buffer.from(saved(text(2, indent))));
        }
      }
    });

    test("a file that does not parse stays, or is set aside", async () => {
      for (const [broken, line, column] of [
        [Buffer.from('{\n  "a":\n}'), 3, 1],
        [Buffer.from('{"a":"caf\xe9"}', "latin1"), 1, 10],
      ]) {
        const path = write(freshPath(), broken);
        await assert.rejects(
          updateJson(path, () => ({})),
          { code: "EBADJSON", path, line, column },
        );
        assert.deepEqual(fs.readFileSync(path), broken);
        assert.deepEqual(await updateJson(path, () => {}, { initial: {}, onCorrupt: "reset" }), {});
        const [, backup] = beside(path);
        assert.deepEqual([read(path), fs.readFileSync(join(path, "..", backup))], ["{}\n", broken]);
      }
    });
  });
}

test("updateJson waits for an async update, and updateJsonSync refuses one", async () => {
  const path = write(freshPath(), "1");
  await Promise.all(times(20).map(() => api.updateJson(path, async (n) => n + 1, { timeoutMs: 60_000 })));
  assert.throws(() => api.updateJsonSync(path, async () => 0), named("update"));
  assert.equal(read(path), "21");
});

test("overlapping writes of one thread land in order", async () => {
  const path = freshPath();
  await Promise.all(
    times(20).map((n) => api.writeFileAtomic(path, `${n}`.repeat(20_000 - n * 999), { fsync: false })),
  );
  assert.equal(read(path), "19".repeat(1019));
});

test("processes that write, append and update together lose nothing and leave nothing", async (t) => {
  const dir = tempDir();
  const body = async ({ api, fs, dir, id, tell, hear }) => {
    await tell();
    await hear();
    for (let n = 0; n < 20; n++) {
      await api.writeFileAtomic(`${dir}/whole`, `${id}`.repeat(50_000), { fsync: false });
      if (!/^(\d)\1{49999}$/.test(fs.readFileSync(`${dir}/whole`, "utf8"))) throw new Error("a torn read");
      await api.appendLine(`${dir}/lines`, `${id}.${n}`, { timeoutMs: 60_000 });
      await api.updateJson(`${dir}/count`, (count) => count + 1, { initial: 0, timeoutMs: 60_000 });
    }
  };
  await race(t, 4, body, { dir });
  assert.deepEqual(
    [read(join(dir, "count")), new Set(read(join(dir, "lines")).trim().split("\n")).size],
    ["80\n", 80],
  );
  assert.deepEqual(fs.readdirSync(dir).sort(), ["count", "lines", "whole"]);
});

test("a full disk leaves the old content", posixOnly, async (t) => {
  const path = write(freshPath(), "old\n");
  const body = ({ api, path }) =>
    Promise.all(
      [api.writeFileAtomic, api.appendLine].map((call) =>
        call(path, "x".repeat(9000)).catch(({ code }) => code),
      ),
    );
  const wrapper = ["sh", "-c", 'ulimit -f 2 && exec "$0" "$@"'];
  assert.deepEqual(await inProcess(t, body, { path }, { wrapper }).result(), ["EFBIG", "EFBIG"]);
  assert.deepEqual([read(path), beside(path)], ["old\n", ["file"]]);
});

test("the next write clears the temporary file of a killed one", posixOnly, async (t) => {
  const path = freshPath();
  const body = async ({ api, path, tell }) => {
    await tell();
    for (;;) api.writeFileAtomicSync(path, "x".repeat(1e6));
  };
  while (!beside(path).includes(".file.writes")) {
    const writer = inProcess(t, body, { path });
    await writer.next();
    while (!beside(path).includes(".file.writes"));
    await writer.kill();
  }
  await api.writeFileAtomic(path, "new");
  assert.deepEqual(beside(path), ["file"]);
});
