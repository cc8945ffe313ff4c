// A Postgres server of the tests' own, and PgBouncer in front of it.
import { execFile, execFileSync, spawn } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "../../suite/listen.fixture.js";

export const PASSWORD = "otter-4711";
const DEBIAN = "/usr/lib/postgresql";

function program(name: string) {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
  const found = [...process.env.PATH.split(delimiter), ...debian, "/usr/sbin"]
    .map((folder) => join(folder, name))
    .find(existsSync);
  if (found) return found;
  throw new Error(`These tests need \`${name}\`. On Debian: apt-get install postgresql pgbouncer`);
}

/** Neither program runs as root. */
function account() {
  const idOf = (flag) => Number(execFileSync("id", [flag, "postgres"]));
  return process.getuid() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : {};
}

/** Its databases sort text as English does, which is how most are set up, and not by bytes. */
export async function startPostgres(settings = ["fsync=off"]) {
  const [folder, port, user] = [mkdtempSync(join(tmpdir(), "victor-postgres-")), await freePort(), account()];
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const run = (name, ...args) => promisify(execFile)(program(name), args, { ...user, cwd: folder });
  writeFileSync(join(folder, "password"), PASSWORD);
  await run(
    "initdb",
    ...["-D", "data", "-U", "victor", "-A", "md5", "--pwfile=password", "--no-sync"],
    ...["-E", "UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"],
  );
  const options = [
    `port=${port}`,
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=400",
    ...settings,
  ];
  const start = () =>
    run(
      "pg_ctl",
      "start",
      "-w",
      "-D",
      "data",
      "-l",
      "log",
      "-o",
      options.map((own) => `-c ${own}`).join(" "),
    );
  const halt = () => run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate");
  await start();

  const urlAt = (own: number, database = "postgres") =>
    `postgres://victor:${PASSWORD}@127.0.0.1:${own}/${database}`;
  async function query(text: string, url = urlAt(port)) {
    // A restart may cut it, of which its query hears by itself.
    const client = new pg.Client(url).on("error", () => {});
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  let [made, pooler] = [0, undefined];
  return {
    url: urlAt(port),
    query,
    /** The address of a new, empty schema. */
    async newSchema() {
      const name = `s${made++}`;
      await query(`CREATE SCHEMA ${name}`);
      return `${urlAt(port)}?options=-csearch_path%3D${name}`;
    },
    /** The addresses of a new database: its own, and through PgBouncer, which has two connections for all its clients. */
    async newDatabase() {
      const name = `d${made++}`;
      await query(`CREATE DATABASE ${name}`);
      pooler ??= await startPooler();
      return { url: urlAt(port, name), pooled: urlAt(pooler.port, name) };
    },
    /** As in a crash: every connection is cut, and the server recovers from its log. */
    async restart(downMs = 0) {
      await halt();
      await sleep(downMs);
      await start();
    },
    async stop() {
      pooler?.child.kill("SIGKILL");
      await halt();
      rmSync(folder, { recursive: true, maxRetries: 5 });
    },
  };

  async function startPooler() {
    const own = await freePort();
    writeFileSync(join(folder, "users"), `"victor" "${PASSWORD}"\n`);
    const lines = [
      ...[
        "[databases]",
        `* = host=127.0.0.1 port=${port}`,
        "[pgbouncer]",
        "listen_addr = 127.0.0.1",
        `listen_port = ${own}`,
      ],
      ...[
        "unix_socket_dir =",
        "auth_type = md5",
        "auth_file = users",
        "pool_mode = transaction",
        "default_pool_size = 2",
        "max_client_conn = 400",
      ],
    ];
    writeFileSync(join(folder, "pgbouncer.ini"), lines.join("\n"));
    const child = spawn(program("pgbouncer"), ["pgbouncer.ini"], { ...user, cwd: folder, stdio: "ignore" });
    for (let tries = 0; ; tries++, await sleep(100)) {
      const failure = await query("SELECT 1", urlAt(own)).then(
        () => undefined,
        (error) => error,
      );
      if (!failure) return { child, port: own };
      if (tries > 100) throw failure;
    }
  }
}
