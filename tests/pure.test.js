import assert from "node:assert/strict";
import { describe, test } from "node:test";
import vm from "node:vm";
import * as root from "codex-pair-state";
import * as pure from "codex-pair-state/pure";
import * as esbuild from "esbuild";
import fc from "fast-check";
import { ROOT, sha256 } from "./support/files.js";

const SEEDED = { seed: 20_261_225, numRuns: 300 };
const HOUR = 3_600_000;

const codeUnit = fc.oneof(fc.nat(0x7f), fc.nat(0xffff), fc.integer({ min: 0xd800, max: 0xdfff }));
const anyString = fc.array(codeUnit, { maxLength: 200 }).map((units) => String.fromCharCode(...units));

/** The shipped `/pure`, bundled as for the web and run where nothing of Node exists: no `process`, `Buffer` or `require`. */
function withoutNode() {
  const { outputFiles } = esbuild.buildSync({
    stdin: { contents: 'export * from "codex-pair-state/pure";', resolveDir: ROOT },
    bundle: true,
    platform: "browser",
    globalName: "pure",
    write: false,
  });
  const api = vm.runInNewContext(`${outputFiles[0].text}; pure`, { TextEncoder, TextDecoder, atob });
  // An object from another context has another prototype, which a strict comparison would notice.
  return { ...api, resolveAutoResume: (...args) => ({ ...api.resolveAutoResume(...args) }) };
}

const APIS = { "/pure": pure, "/pure without Node": withoutNode(), "the root entry": root };

for (const [name, api] of Object.entries(APIS)) {
  describe(name, () => {
    test("a concern's hash is the start of its SHA-256, lone surrogates included", () => {
      fc.assert(
        fc.property(anyString, (body) => assert.equal(api.hashConcernBody(body), sha256(body).slice(0, 16))),
        SEEDED,
      );
      assert.deepEqual([12, null].map(api.hashConcernBody), ["12", "null"].map(api.hashConcernBody));
    });

    test("a cache key hashes its four parts with NULs between them", () => {
      const part = fc.oneof(anyString, fc.uint8Array());
      fc.assert(
        fc.property(part, part, part, part, (model, prompt, fileContent, surfaceThreshold) => {
          const expected = sha256(model, "\0", prompt, "\0", fileContent, "\0", surfaceThreshold);
          assert.equal(api.computeCacheKey({ model, prompt, fileContent, surfaceThreshold }), expected);
        }),
        SEEDED,
      );
      assert.throws(() => api.computeCacheKey({ model: "m" }), {
        name: "TypeError",
        message: /^prompt must be/,
      });
    });

    test("a cache key misses no setting", () => {
      const review = { fileContent: "f", model: "m", prompt: "p", surfaceThreshold: "low" };
      const keyWith = (more) => api.computeCacheKey({ ...review, ...more });
      assert.equal(keyWith({ reasoningEffort: "high" }), sha256("m\0high\0p\0f\0low"));
      assert.equal(keyWith({ z: "\ud83d", a: "", ab: "2" }), sha256("m\0p\0f\0low\0a\0\0ab\x002\0z\0\ufffd"));
      assert.notEqual(keyWith({ reviewer: "x" }), keyWith({ broker: "x" }));
      for (const reasoningEffort of [undefined, null])
        assert.equal(keyWith({ reasoningEffort, reviewer: undefined, startedAt: 1 }), sha256("m\0p\0f\0low"));
    });

    test("a reason is cut between characters, at every offset around the limit", () => {
      for (const character of ["a", "é", "日", "🛑", "\ud83d", "\ufeff"]) {
        for (let padding = 3480; padding <= 3504; padding++) {
          const reason = `\ufeff${"x".repeat(padding)}${character.repeat(4)}`;
          const room = new Uint8Array(3500);
          const { read, written } = new TextEncoder().encodeInto(reason, room);
          const cut = `${Buffer.from(room).toString("utf8", 0, written)}…(${Buffer.byteLength(reason) - written}b truncated)`;
          assert.equal(api.clampReason(reason), read === reason.length ? reason : cut);
        }
      }
    });

    test("anything but a string is its own clamped reason", () => {
      for (const reason of [undefined, null, 0, { long: "x".repeat(9000) }])
        assert.equal(api.clampReason(reason), reason);
    });

    test("an automatic pause ends exactly at its time limit", () => {
      const cases = [
        fc.constantFrom("quota", "failures"),
        fc.nat(2e9),
        fc.nat(48 * HOUR),
        fc.constantFrom(-1, 0, 1),
      ];
      fc.assert(
        fc.property(...cases, (kind, seconds, ttl, offset) => {
          const at = new Date(seconds * 1000).toISOString();
          const decision = api.resolveAutoResume(
            { kind, at },
            { now: seconds * 1000 + ttl + offset, [`${kind}TtlMs`]: ttl },
          );
          assert.deepEqual(decision, offset < 0 ? { resume: false } : { resume: true, why: "ttl-expired" });
        }),
        SEEDED,
      );
    });

    test("the limits are 6 and 24 hours by default, in any spelling of the date", () => {
      const at = "Tue, 01 Dec 2026 09:00:00 GMT";
      const resumes = (kind, hours) =>
        api.resolveAutoResume({ kind, at }, { now: Date.parse(at) + hours * HOUR }).resume;
      assert.deepEqual([resumes("quota", 5.9), resumes("quota", 6)], [false, true]);
      assert.deepEqual([resumes("failures", 23.9), resumes("failures", 24)], [false, true]);
    });

    test("an update ends a pause for failures, and no other", () => {
      const why = (pause, currentVersion) =>
        api.resolveAutoResume(
          { at: new Date().toISOString(), pluginVersion: "1", ...pause },
          { currentVersion },
        ).why;
      assert.equal(why({ kind: "failures" }, "2"), "plugin-updated");
      assert.equal(why({ kind: "failures" }, "1"), undefined);
      assert.equal(why({ kind: "failures" }, null), undefined);
      assert.equal(why({ kind: "quota" }, "2"), undefined);
      assert.equal(why({ kind: "quota", at: "soon" }), "ttl-expired");
      assert.equal(why({ kind: "quota", at: "soon", manual: true }), undefined);
      assert.equal(why({ kind: "other", at: "soon" }), undefined);
    });
  });
}
