// The public types of the pure functions. They have a file of their own, so that no published declaration
// imports the generated call table.

/** @typedef {string | ArrayBufferView} Data */

/**
 * @typedef {object} Review
 * @property {Data} model
 * @property {Data | null | undefined} [reasoningEffort]
 * @property {Data} prompt
 * @property {Data} fileContent
 * @property {Data} surfaceThreshold
 */

/**
 * @typedef {object} ResumeOptions
 * @property {number} [now] Epoch milliseconds.
 * @property {string | null} [currentVersion] The plugin's version. A change ends a pause for failures.
 * @property {number} [quotaTtlMs]
 * @property {number} [failuresTtlMs]
 */

/** @typedef {{ resume: true, why: "plugin-updated" | "ttl-expired" } | { resume: false, why?: undefined }} ResumeDecision */

export {};
