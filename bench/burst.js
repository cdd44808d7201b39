// One of a burst of hooks that count in one file: `node burst.js PATH`. It fails if the default timeout runs out.

const { updateJson } = await import(new URL("../dist/fs.mjs", import.meta.url).href);

await updateJson(process.argv[2], (/** @type {number} */ count) => count + 1);

export {};
