// `pause` and `resume`.

import * as state from "../state.js";
import { commandLine, findProject } from "./project.js";
import { print, printJson } from "./terminal.js";

/** @type {import("./command.js").Command} */
export const pause = {
  summary: "Pause reviews until someone resumes them",
  usage: ["pause"],
  details: "Replaces an automatic pause, so that it no longer expires.",
  examples: ["pause", "pause --dir ~/src/shop"],
  run(options) {
    const isNew = state.pauseManually(findProject(options));
    if (options.json) printJson({ paused: true });
    else
      print(`Reviews are ${isNew ? "" : "already "}paused until you run: ${commandLine("resume", options)}`);
  },
};

/** @type {import("./command.js").Command} */
export const resume = {
  summary: "End any pause",
  usage: ["resume"],
  details: "Also clears the failure count and removes the locks of killed reviews.",
  examples: ["resume"],
  run(options) {
    const wasPaused = state.resume(findProject(options));
    if (options.json) printJson({ paused: false, wasPaused });
    else print(wasPaused ? "Reviews have resumed." : "Reviews were not paused. The failure count is now 0.");
  },
};
