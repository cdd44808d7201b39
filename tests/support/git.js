import { execFileSync, spawnSync } from "node:child_process";

export const needsGit = { skip: spawnSync("git", ["--version"]).status !== 0 && "needs git" };

const SETTINGS = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"];

/** Makes `cwd` a repository with one commit, and gives a function that runs git there. */
export function repository(cwd) {
  const flags = SETTINGS.flatMap((setting) => ["-c", setting]);
  const git = (...args) => execFileSync("git", [...flags, ...args], { cwd, encoding: "utf8", stdio: "pipe" });
  git("init");
  git("commit", "--allow-empty", "--no-verify", "--message", "first");
  return git;
}
