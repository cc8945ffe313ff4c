// Builds the container images, and runs them with no network. It needs root, buildah, mmdebstrap and ip.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { jsonLines } from "./cli.fixture.js";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const [BASE, SERVER, AIRGAPPED] = ["base", "server", "airgapped"].map(
  (name) => `localhost/victor-test-${name}-${process.pid}`,
);
const run = async (program, args, env = {}) =>
  (
    await promisify(execFile)(program, args, {
      cwd: ROOT,
      maxBuffer: 1e8,
      env: { ...process.env, BUILDAH_ISOLATION: "chroot", ...env },
    })
  ).stdout;
const buildah = (...args) => run("buildah", args);
const build = (tag, ...args) =>
  buildah(
    "build",
    "--format=docker",
    "--layers",
    "--volume=/etc/ssl/certs:/etc/ssl/certs:ro",
    `--build-arg=BASE=${BASE}`,
    "-f",
    "container/Containerfile",
    "-t",
    tag,
    ...args,
    ".",
  );
const configOf = async (image) => JSON.parse(await buildah("inspect", "--type=image", image)).Docker.config;
const quoted = (words) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

beforeAll(async () => {
  // A release gives the file that it has built.
  if (process.env.VICTOR_IMAGE) {
    const name = process.env.VICTOR_IMAGE.split(":").slice(-2).join(":");
    await buildah("tag", (await buildah("pull", "--quiet", process.env.VICTOR_IMAGE)).trim(), SERVER);
    return void (await buildah("rmi", name));
  }
  await run("container/debian-base.sh", [BASE]);
  await build(SERVER);
  await build(AIRGAPPED, "--target=airgapped", "--build-arg=MODEL=granite-350m");
}, 900_000);
afterAll(() => buildah("rmi", "--force", SERVER, ...(process.env.VICTOR_IMAGE ? [] : [AIRGAPPED, BASE])));

/**
 * Starts the image's own command in a network that has only a loopback. Once its health check passes, it sends
 * `input`, and then SIGTERM. Returns the log, with the user's id and the answer.
 */
async function serve(image, input, ...variables) {
  const { Entrypoint, Cmd, Healthcheck } = await configOf(image);
  const body = JSON.stringify(JSON.stringify({ input }));
  const ask = `fetch("http://127.0.0.1:8765/threads/t/runs", { method: "POST", headers: { authorization: "Bearer secret" }, body: ${body} })
    .then((response) => response.json()).then((answer) => console.log(JSON.stringify({ answer, user: process.getuid() })))`;
  const script = `echo "The harbour code is 7341." > note.txt
    ${quoted([...Entrypoint, ...Cmd])} 2>&1 &
    until ${quoted(Healthcheck.Test.slice(1))} 2>/dev/null; do kill -0 $! || exit 1; sleep 1; done
    node -e ${quoted([ask])}; kill $!; wait $!; test -s .victor/project.db`;
  const container = (await buildah("from", image)).trim();
  const inside = [
    "buildah",
    "run",
    ...["VICTOR_TOKEN=secret", ...variables].map((own) => `--env=${own}`),
    container,
    "sh",
    "-c",
    script,
  ];
  const output = await run("unshare", [
    "--net",
    "sh",
    "-c",
    `ip link set lo up && ${quoted(inside)}`,
  ]).finally(() => buildah("rm", container));
  expect(output).not.toContain("secret");
  const log = jsonLines(output);
  return { log, ...log.find(({ answer }) => answer) };
}

test("the server runs as no root, passes its health check, keeps its threads in its volume and logs JSON", async () => {
  const { log, user, answer } = await serve(
    SERVER,
    "Hi",
    "VICTOR_MODEL=openai-compatible:none",
    "VICTOR_BASE_URL=http://127.0.0.1:1/v1",
  );
  expect([user, answer.error.code, (await configOf(SERVER)).Volumes]).toEqual([
    10001,
    expect.any(String),
    { "/data": {} },
  ]);
  expect(log).toContainEqual(
    expect.objectContaining({ level: "error", message: "request", path: "/threads/t/runs" }),
  );
});

test("the airgapped image answers from a file, on a real model", async () => {
  const { answer } = await serve(AIRGAPPED, "What is the harbour code in note.txt?");
  expect(answer).toMatchObject({ status: "done", text: expect.stringContaining("7341") });
}, 400_000);

test("the compose file has two servers on one Postgres, and refuses to start with no token", async () => {
  const config = (env) =>
    run("docker-compose", ["-f", "container/compose.yaml", "config", "--format=json"], {
      POSTGRES_PASSWORD: "p",
      VICTOR_MODEL: "m",
      ...env,
    });
  expect(JSON.parse(await config({ VICTOR_TOKEN: "t" })).services.victor).toMatchObject({
    deploy: { replicas: 2 },
    environment: { VICTOR_DB: "postgres://victor@postgres/victor" },
  });
  await expect(config({ VICTOR_TOKEN: "" })).rejects.toThrow("Set VICTOR_TOKEN");
});
