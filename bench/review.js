// The review that every benchmark stores.

export const REVIEW = {
  high: ["A high concern. ".repeat(25)],
  med: ["A middling one. ".repeat(25)],
  low: [],
};

/** @param {string} edit What tells this content from another. */
export const reviewInput = (edit) => ({
  model: "a",
  prompt: "Review. ".repeat(3000),
  fileContent: edit.padStart(20_000),
  surfaceThreshold: "low",
});
