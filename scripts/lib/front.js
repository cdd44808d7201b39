// Builds the front, `dist/state.mjs`: `js/state/front.js`, the constants and the fixed paths, and for every other
// export of the root entry a function that calls the body's.

import { createRequire } from "node:module";
import { frontHead } from "../../js/state/front-settings.js";
import { bundleSource, virtualModule } from "./bundle.js";

/**
 * @param {string} bodyPath The built `state.cjs`.
 * @param {string} outfile
 */
export async function writeFront(bodyPath, outfile) {
  // These import what the build generates, so they cannot load before it has.
  const inFront = {
    ...(await import("../../js/state/constants.js")),
    ...(await import("../../js/state/places.js")),
    isPaused: true,
    readPauseInfo: true,
  };
  const forwarded = Object.entries(createRequire(import.meta.url)(bodyPath))
    .filter(([name]) => !(name in inFront))
    .map(([name, exported]) => {
      const call = exported.constructor.name === "AsyncFunction" ? "callAsync" : "call";
      return `export function ${name}(...args) { return ${call}("${name}", args); }`;
    });
  const source = `import { call, callAsync } from "./state/front.js";
    export { isPaused, readPauseInfo } from "./state/front.js";
    export * from "./state/constants.js";
    export * from "./state/places.js";
    ${forwarded.join("\n")}`;
  await bundleSource(source, outfile, {
    format: "esm",
    // Plugins commit it, so it stays readable.
    minifyWhitespace: false,
    minifySyntax: false,
    lineLimit: 0,
    banner: {
      js: frontHead({ self: "state.mjs", pluginRoot: null, body: "./state.cjs" }, { mayAwait: false }),
    },
    define: { BUILT_FILE: "SETTINGS.self" },
    plugins: [virtualModule(/^node:module$/, () => "export default SETTINGS.nodeModule;")],
  });
}
