// The front as a TypeScript source, for a plugin that compiles its state module.

import { parse } from "es-module-lexer";
import { frontHead } from "../state/front-settings.js";

/** The types that the plugin's own source exports, with our names for them. */
export const PLUGIN_TYPES = { PauseInfo: "PauseInfo", RepetitionBlock: "BlockingConcern" };

/**
 * How the compiled module finds the plugin's root. Paths are relative to that root.
 * @typedef {object} RootSearch
 * @property {string} landmark A file that the root has.
 * @property {string} [body] The body of a vendored copy.
 */

/**
 * The front's code is JavaScript, so the compiler is told not to check it. Each export gets the package's own type.
 * All TypeScript syntax in it can be stripped, so Node can also run it as it is.
 * @param {object} front
 * @param {string} front.code The front without its head.
 * @param {import("../state/front-settings.js").FrontSettings} front.settings For the compiled file, beside its source.
 * @param {string} front.sourceName
 * @param {string} front.typesFrom What to import the types from.
 * @param {RootSearch} [front.rootSearch]
 */
export function typescriptFront({ code, settings, sourceName, typesFrom, rootSearch }) {
  const exported = parse(code)[1].filter((entry) => entry.type === "direct");
  return [
    "// @ts-nocheck",
    frontHead(settings, { mayAwait: true }),
    `import type * as Api from ${quote(typesFrom)};`,
    "",
    `if (import.meta.url?.endsWith(${quote(sourceName.slice(sourceName.lastIndexOf(".")))})) SETTINGS.self = ${quote(sourceName)};`,
    rootSearch ? searchCode(settings.pluginRoot, rootSearch) : "",
    "const front = (() => {",
    code.slice(0, exported[0].exportStart).trim(),
    `return {\n${exported.map(({ name, localName }) => `  ${name}: ${localName},\n`).join("")}};`,
    "})();",
    "",
    ...exported.map(({ name }) => `export const ${name}: typeof Api.${name} = front.${name};`),
    ...Object.entries(PLUGIN_TYPES).map(([theirs, ours]) => `export type ${theirs} = Api.${ours};`),
    "",
  ].join("\n");
}

/** @param {unknown} value */
const quote = (value) => JSON.stringify(value);

/** @type {(fromSource: string | null, search: RootSearch) => string} */
const searchCode = (fromSource, { landmark, body }) => `
// The compiler may write this module to another folder than its source's, so the plugin's root is looked for.
function toPluginRoot() {
  const { existsSync } = (process.getBuiltinModule ?? SETTINGS.nodeModule.createRequire(import.meta.url))("node:fs");
  const landmark = ${quote(landmark.split("/").map(encodeURIComponent).join("/"))};
  const ways = [${quote(fromSource)}, ...Array.from({ length: 20 }, (_, levels) => \`.\${"/..".repeat(levels)}\`)];
  return ways.find((way) => existsSync(new URL(\`\${way}/\${landmark}\`, import.meta.url))) ?? ways[0];
}
Object.defineProperty(SETTINGS, "pluginRoot", { get: toPluginRoot });
${body ? `Object.defineProperty(SETTINGS, "body", { get: () => \`\${toPluginRoot()}/\${${quote(body)}}\` });\n` : ""}`;
