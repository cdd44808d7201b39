// `npm run bench [-- STATE_MODULE]`: prints the tables of docs/performance.md.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fail } from "../scripts/lib/run.js";

const other = process.argv[2] && resolve(process.env.INIT_CWD ?? ".", process.argv[2]);
if (other && !existsSync(other)) fail(`There is no state module at ${other}`);

await import("../scripts/build.js");
const { benchScale, benchState } = await import("./state.js");
const { benchPeers } = await import("./peers.js");
const { benchCounter } = await import("./counter.js");
await benchCounter();
await benchState(other);
await benchPeers();
await benchScale();
