import { execFileSync } from "node:child_process";

export const gitAuthor = { name: "Test", email: "test@example.com" };

export const git = (root, ...args) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
    cwd: root,
    encoding: "utf8",
    stdio: "pipe",
  });

/** Makes the folder a repository, with all that it holds in one commit. */
export function committed(root: string): void {
  for (const args of [
    ["init", "-b", "main"],
    ["add", "--force", "."],
    ["commit", "-m", "First"],
  ])
    git(root, ...args);
}
