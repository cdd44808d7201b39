// The functions that the root entry and `/pure` both offer, each on its own backend.

import { checkData } from "./arguments.js";
import { failuresPauseTtl, quotaPauseTtl } from "./variables.js";

// tsc copies these signatures into the entry points' declarations, where only a qualified name resolves.
/** @import * as self from "./pure.js" */

/** @typedef {string | ArrayBufferView} Data */

/**
 * @typedef {object} ResumeOptions
 * @property {number} [now] Epoch milliseconds.
 * @property {string | null} [currentVersion] The plugin's version. A change ends a pause for failures.
 * @property {number} [quotaTtlMs]
 * @property {number} [failuresTtlMs]
 */

/** @typedef {{ resume: true, why: "plugin-updated" | "ttl-expired" } | { resume: false, why?: undefined }} ResumeDecision */

/** @param {unknown} value */
const ifString = (value) => (typeof value === "string" ? value : null);

/** @param {(name: string, ...args: import("./envelope.js").Argument[]) => any} call */
export const pureFunctions = (call) => ({
  /**
   * The 16 hex digits that stand for a concern in acknowledgements and repetition counts.
   * @param {unknown} body
   * @returns {string}
   */
  hashConcernBody: (body) => call("hashConcernBody", String(body)),

  /**
   * The key under which a review of exactly this input is cached.
   * @param {Record<"model" | "prompt" | "fileContent" | "surfaceThreshold", self.Data>} review
   * @returns {string}
   */
  computeCacheKey: ({ model, prompt, fileContent, surfaceThreshold }) =>
    call(
      "computeCacheKey",
      checkData("model", model),
      checkData("prompt", prompt),
      checkData("fileContent", fileContent),
      checkData("surfaceThreshold", surfaceThreshold),
    ),

  /**
   * Cuts a string to 3,500 bytes, between two characters, and notes how much is missing. Anything else stays.
   * @template T
   * @param {T} reason
   * @returns {T extends string ? string : T}
   */
  clampReason: (reason) => (typeof reason === "string" ? call("clampReason", reason) : null) ?? reason,

  /**
   * Whether a pause should end by itself now. A manual one never does.
   * @param {{ manual?: unknown, kind?: unknown, at?: any, pluginVersion?: unknown } | null | undefined} pauseInfo
   * @param {self.ResumeOptions} [options]
   * @returns {self.ResumeDecision}
   */
  resolveAutoResume(pauseInfo, { now, currentVersion, quotaTtlMs, failuresTtlMs } = {}) {
    if (!pauseInfo || pauseInfo.manual) return { resume: false };
    const why = call(
      "whyResume",
      ifString(pauseInfo.kind) ?? "",
      ifString(pauseInfo.pluginVersion),
      ifString(currentVersion),
      Date.parse(pauseInfo.at),
      Number(now ?? Date.now()),
      Number(quotaTtlMs ?? quotaPauseTtl.value),
      Number(failuresTtlMs ?? failuresPauseTtl.value),
    );
    return why ? { resume: true, why } : { resume: false };
  },
});
