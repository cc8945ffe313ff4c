import { type Checker, findingsOf } from "../shared/findings.js";

const dockerfile: Checker = {
  // Such as Dockerfile-dev and api.dockerfile, but not a program or a page about them.
  fits: /(?:^|[/._-])(?:docker|container)file(?:[._-][\w.-]+)?(?<!\.(?:dockerignore|[cm]?[jt]sx?|json|py|go|rs|rb|java|vim|md|rst|html|ya?ml|map))$/i,
  async check({ text }) {
    const { validate } = await import("dockerfile-utils");
    const stages = Array.from(text.matchAll(/^[ \t]*FROM\s.*\sAS[ \t]+([\w.-]+)/gim), ([, name]) => name);
    const isUnpinned = new RegExp(
      `^\\s*FROM\\s+(?:--\\S+\\s+)*(?!--|(?:${["scratch", ...stages].join("|")})(?:\\s|$))(?:(?:[^\\s/$]+/)*[^\\s:@$/]+|\\S+:latest)(?:\\s|$)`,
      "i",
    );
    return [
      ...validate(text).map(({ range, message }) => ({ line: range.start.line + 1, message: `${message}` })),
      ...findingsOf(text, [[isUnpinned, "The base image has no fixed tag."]]),
    ];
  },
};

const COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

const compose: Checker = {
  fits: /^(?!(?:.*\/)?\.github\/)(?:.*\/)?(?:docker-)?compose(?:[._-][\w.-]+)?\.ya?ml$/i,
  async check({ path, files, run }) {
    const validate = (...paths: string[]) => {
      const args = [...paths.flatMap((one) => ["--file", `./${one}`]), "config", "--quiet"];
      return run(["docker-compose", ...args], ["docker", "compose", ...args]);
    };
    let result = await validate(path);
    // A file such as compose.override.yaml need only be valid on top of the main one.
    const mains = COMPOSE_FILES.map((name) => path.replace(/[^/]+$/, name));
    for (const main of mains.includes(path) ? [] : mains)
      if (result.exitCode && (await files.stat(main))) result = await validate(main, path);
    const { exitCode, stderr } = result;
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

const otherPipelines: Checker = {
  fits: /(?:^|\/)(?:Jenkinsfile|(?:\.gitlab-ci|\.travis|\.drone|\.?appveyor|(?:azure|bitbucket)-pipelines|cloudbuild|buildspec|\.(?:circleci|buildkite)\/[^/]+)\.ya?ml)$/,
  check() {
    throw new Error("There is no validator for this kind of pipeline.");
  },
};

export const CHECKERS = [dockerfile, compose, actions, otherPipelines];
