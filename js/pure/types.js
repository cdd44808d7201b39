// The public types of the pure functions. They stand apart, so that no declaration leads to the call table.

/** @typedef {string | ArrayBufferView} Data */

/**
 * @typedef {object} ResumeOptions
 * @property {number} [now] Epoch milliseconds.
 * @property {string | null} [currentVersion] The plugin's version. A change ends a pause for failures.
 * @property {number} [quotaTtlMs]
 * @property {number} [failuresTtlMs]
 */

/** @typedef {{ resume: true, why: "plugin-updated" | "ttl-expired" } | { resume: false, why?: undefined }} ResumeDecision */

export {};
