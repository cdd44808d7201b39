// The head of a front: one settings object, which is all that differs between the package's own and an adopted one.

/**
 * Paths are relative to the front's folder.
 * @typedef {object} FrontSettings
 * @property {string} self The front's file name. Where no such file is, a bundler has moved the code.
 * @property {string | null} pluginRoot
 * @property {string} body A path, or the name of this package.
 */

/** The line after which every front is the same. */
export const END_OF_SETTINGS = "// End of the settings.\n";

/**
 * Only a Node without `process.getBuiltinModule` needs `node:module`, and importing it is an eighth of a usual edit.
 * The package's own front always imports it, since `require` and CommonJS bundles cannot take a top-level await.
 * @param {FrontSettings} settings
 * @param {{ mayAwait: boolean }} options
 */
export const frontHead = ({ self, pluginRoot, body }, { mayAwait }) => `\
// The front of codex-pair-state. Generated: do not edit it. \`codex-pair-state adopt\` writes it anew.
${mayAwait ? 'const nodeModule = process.getBuiltinModule ? null : await import("node:module");' : 'import nodeModule from "node:module";'}
const SETTINGS = {
  self: ${JSON.stringify(self)},
  pluginRoot: ${JSON.stringify(pluginRoot)},
  body: ${JSON.stringify(body)},
  requireBody: () => require(${JSON.stringify(body)}),
  nodeModule,
};
${END_OF_SETTINGS}`;
