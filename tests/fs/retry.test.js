import assert from "node:assert/strict";
import { constants } from "node:os";
import { describe, test } from "node:test";
import * as api from "codex-pair-state/fs";
import { posixOnly } from "../support/files.js";

const QUICK = { baseDelayMs: 1, maxDelayMs: 1 };

for (const name of ["withTransientFsRetry", "withTransientFsRetrySync"]) {
  /** How often an op that always fails like this is tried. Its own last error must come out. */
  async function tries(properties, options) {
    const thrown = [];
    const op = () => {
      thrown.push(Object.assign(new Error("failed"), properties));
      throw thrown.at(-1);
    };
    await assert.rejects(
      async () => api[name](op, { ...QUICK, ...options }),
      (error) => error === thrown.at(-1),
    );
    return thrown.length;
  }

  describe(name, () => {
    test("retries exactly the transient codes", async () => {
      assert.equal(api.TRANSIENT_FS_CODES.size, 5);
      for (const code of api.TRANSIENT_FS_CODES) assert.equal(await tries({ code }), 4);
      for (const code of ["ENOENT", "EEXIST", "EINTR", undefined, 11]) assert.equal(await tries({ code }), 1);
      assert.equal(await tries({ code: "EPERM", syscall: "rename" }), process.platform === "win32" ? 4 : 1);
    });

    test("knows ESTALE by its number", posixOnly, async () => {
      assert.equal(await tries({ code: `Unknown system error -${constants.errno.ESTALE}` }), 4);
    });

    test("stops at the count or the deadline", async () => {
      const busy = (options) => tries({ code: "EBUSY" }, options);
      assert.deepEqual(
        [await busy({ retries: 0 }), await busy({ retries: 6 }), await busy({ deadlineMs: 0 })],
        [1, 7, 1],
      );
      assert.equal(await busy({ baseDelayMs: 1e6, maxDelayMs: 1e6, deadlineMs: 20 }), 1);
    });

    test("returns the first success, and does not start once aborted", async () => {
      let calls = 0;
      const op = () => (++calls < 3 ? assert.fail(Object.assign(new Error(), { code: "EAGAIN" })) : calls);
      assert.equal(await api[name](op, QUICK), 3);
      await assert.rejects(async () => api[name](op, { signal: AbortSignal.abort() }), {
        name: "AbortError",
      });
      await assert.rejects(async () => api[name](op, { retries: -1 }), {
        name: "TypeError",
        message: /^retries/,
      });
      assert.equal(calls, 3);
    });
  });
}

test("an abort during the wait gives the op's own error", async () => {
  const [controller, error] = [new AbortController(), Object.assign(new Error("busy"), { code: "EBUSY" })];
  const retrying = api.withTransientFsRetry(() => Promise.reject(error), {
    baseDelayMs: 1e6,
    maxDelayMs: 1e6,
    signal: controller.signal,
  });
  setTimeout(() => controller.abort(), 10);
  await assert.rejects(retrying, (thrown) => thrown === error);
});

test("isTransientFsStderr wants a code beside a system call", () => {
  const texts = [
    "EMFILE: too many open files, open 'a'",
    "blocked: read it again",
    "EAGAIN ".repeat(200_000),
  ];
  assert.deepEqual(texts.map(api.isTransientFsStderr), [true, false, false]);
  assert.throws(() => api.isTransientFsStderr(null), { name: "TypeError", message: /^text/ });
});

test("the sync twin refuses an async op, whose errors it could not see", () => {
  assert.throws(() => api.withTransientFsRetrySync(async () => {}), { name: "TypeError", message: /^op / });
});
