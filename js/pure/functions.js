// The functions that the root entry and `/pure` both offer, each through its own binding.

import { failuresPauseTtl, quotaPauseTtl } from "../support/variables.js";

// tsc copies these signatures into the entry points' declarations, where only a qualified name resolves.
/** @import * as types from "./types.js" */

/** @param {unknown} value */
const ifString = (value) => (typeof value === "string" ? value : null);

/**
 * @template Data
 * @typedef {object} PureCalls
 * @property {(body: string) => string} hashConcernBody
 * @property {(model: Data, effort: Data | null, prompt: Data, content: Data, threshold: Data, others: string[]) => string} computeCacheKey
 * @property {(reason: string) => string | null | undefined} clampReason
 * @property {(expiry: Parameters<import("../generated/calls.js").StateCalls["whyResume"]>[0]) => string | null | undefined} whyResume
 */

/**
 * @template Data
 * @param {PureCalls<Data>} calls
 * @param {(name: string, value: unknown) => Data} checkData Gives a string or bytes in the form that `calls` takes.
 */
export const pureFunctions = (calls, checkData) => ({
  /**
   * The 16 hex digits that stand for a concern in acknowledgements and repetition counts.
   * @param {unknown} body
   * @returns {string}
   */
  hashConcernBody: (body) => calls.hashConcernBody(String(body)),

  /**
   * The key under which a review of exactly this input is cached. Any further field that is a string counts too.
   * @template {types.Review} Review
   * @param {Review} review
   * @returns {string}
   */
  computeCacheKey: ({ model, reasoningEffort = null, prompt, fileContent, surfaceThreshold, ...others }) =>
    calls.computeCacheKey(
      checkData("model", model),
      reasoningEffort === null ? null : checkData("reasoningEffort", reasoningEffort),
      checkData("prompt", prompt),
      checkData("fileContent", fileContent),
      checkData("surfaceThreshold", surfaceThreshold),
      Object.entries(others).flatMap(([name, value]) =>
        typeof value === "string" ? `${name}\0${value}`.toWellFormed() : [],
      ),
    ),

  /**
   * Cuts a string to 3,500 bytes, between two characters, and notes how much is missing. Anything else stays.
   * @template T
   * @param {T} reason
   * @returns {T extends string ? string : T}
   */
  clampReason: (reason) =>
    /** @type {any} */ ((typeof reason === "string" ? calls.clampReason(reason) : null) ?? reason),

  /**
   * Whether a pause should end by itself now. A manual one never does.
   * @param {{ manual?: unknown, kind?: unknown, at?: any, pluginVersion?: unknown } | null | undefined} pauseInfo
   * @param {types.ResumeOptions} [options]
   * @returns {types.ResumeDecision}
   */
  resolveAutoResume(pauseInfo, { now, currentVersion, quotaTtlMs, failuresTtlMs } = {}) {
    if (!pauseInfo || pauseInfo.manual) return { resume: false };
    const why = calls.whyResume({
      kind: ifString(pauseInfo.kind) ?? "",
      pluginVersion: ifString(pauseInfo.pluginVersion),
      currentVersion: ifString(currentVersion),
      at: Date.parse(pauseInfo.at),
      now: Number(now ?? Date.now()),
      quotaTtl: Number(quotaTtlMs ?? quotaPauseTtl.value),
      failuresTtl: Number(failuresTtlMs ?? failuresPauseTtl.value),
    });
    return /** @type {types.ResumeDecision} */ (why ? { resume: true, why } : { resume: false });
  },
});
