// The functions that the root entry and `/pure` both offer, each on its own backend.

import { checkData } from "../support/arguments.js";
import { failuresPauseTtl, quotaPauseTtl } from "../support/variables.js";

// tsc copies these signatures into the entry points' declarations, where only a qualified name resolves.
/** @import * as types from "./types.js" */

/** @param {unknown} value */
const ifString = (value) => (typeof value === "string" ? value : null);

/**
 * @param {import("../generated/calls.js").StateCalls} calls
 * @param {boolean} isPure Node's own hash is not to be used.
 */
export const pureFunctions = (calls, isPure) => ({
  /**
   * The 16 hex digits that stand for a concern in acknowledgements and repetition counts.
   * @param {unknown} body
   * @returns {string}
   */
  hashConcernBody: (body) => calls.hashConcernBody(String(body)),

  /**
   * The key under which a review of exactly this input is cached.
   * @param {Record<"model" | "prompt" | "fileContent" | "surfaceThreshold", types.Data>} review
   * @returns {string}
   */
  computeCacheKey: ({ model, prompt, fileContent, surfaceThreshold }) =>
    calls.computeCacheKey(
      checkData("model", model),
      checkData("prompt", prompt),
      checkData("fileContent", fileContent),
      checkData("surfaceThreshold", surfaceThreshold),
      isPure,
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
    return why ? { resume: true, why } : { resume: false };
  },
});
