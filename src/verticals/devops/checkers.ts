import { type Checker, findingsOf } from "../shared/findings.js";

const dockerfile: Checker = {
  fits: /(?:^|[/.])(?:docker|container)file(?:\.\w+)?$/i,
  async check({ text }) {
    const { validate } = await import("dockerfile-utils");
    const stages = Array.from(text.matchAll(/^FROM .* AS (\w+)/gim), ([, name]) => name);
    const isUnpinned = new RegExp(
      `^FROM (?:--\\S+ )*(?!(?:${["scratch", ...stages].join("|")})(?:\\s|$))(?:[^\\s:@$]+|\\S+:latest)(?:\\s|$)`,
      "i",
    );
    return [
      ...validate(text).map(({ range, message }) => ({ line: range.start.line + 1, message: `${message}` })),
      ...findingsOf(text, [[isUnpinned, "The base image has no fixed tag."]]),
    ];
  },
};

const compose: Checker = {
  fits: /(?:^|\/)(?:docker-)?compose\.ya?ml$/i,
  async check({ path, run }) {
    const args = ["--file", `./${path}`, "config", "--quiet"];
    const { exitCode, stderr } = await run(["docker-compose", ...args], ["docker", "compose", ...args]);
    if (/not a docker command|unknown (?:flag|command)/.test(stderr))
      throw new Error("It needs Docker's compose plugin.");
    if (/permission denied/i.test(stderr)) throw new Error(stderr.trim());
    return exitCode ? [{ message: stderr.replace(/^validating .*?: /, "").trim() }] : [];
  },
};

const actions: Checker = {
  fits: /(?:^|\/)\.github\/workflows\/[^/]+\.ya?ml$/,
  async check({ path, run }) {
    const { exitCode, stdout, stderr } = await run(["actionlint", "-format", "{{json .}}", `./${path}`]);
    if (exitCode > 1) throw new Error(stderr.trim());
    return JSON.parse(stdout).map(({ line, message }: { line: number; message: string }) => ({
      line,
      message,
    }));
  },
};

export const CHECKERS = [dockerfile, compose, actions];
