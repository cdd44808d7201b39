#!/usr/bin/env node
// The command `codex-pair-state`.

import { main } from "./cli/main.js";

await main(process.argv.slice(2));
