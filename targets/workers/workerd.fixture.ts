// The only file that knows miniflare, whose options change between major versions.
import { readFileSync } from "node:fs";
import type { BuildOptions } from "esbuild";
import { Miniflare } from "miniflare";
import { bundle } from "../suite/host.fixture.js";

/** As Wrangler bundles. With no Node compatibility flag, an import of `node:*` fails here. */
export const WORKER_BUILD = {
  conditions: ["workerd", "worker", "browser"],
  external: ["cloudflare:*", "*.wasm"],
};
const KERNEL = new URL("../../dist/src/embeddings/kernel/kernel.wasm", import.meta.url);

export interface WorkerOptions {
  /** The names of D1 bindings. */
  databases?: string[];
  /** Exported Durable Object classes, each bound under its own name, or by the names of their bindings. */
  objects?: string[] | Record<string, string>;
  /** The same, for classes without SQLite. */
  keyValueObjects?: string[];
  variables?: Record<string, string>;
  /** Where data outlives the process. */
  folder?: string;
  /** A folder of static files. */
  assets?: string;
  port?: number;
  /** Such as "nodejs_compat". */
  flags?: string[];
  build?: BuildOptions;
}

/** Runs the Worker at `entry` in workerd, on a free port of the loopback. */
export async function startWorker(entry: URL, options: WorkerOptions = {}) {
  const { databases, objects = [], keyValueObjects = [], variables, folder, assets, port, build } = options;
  const bound = (names) => (Array.isArray(names) ? names.map((name) => [name, name]) : Object.entries(names));
  const miniflare = new Miniflare({
    modules: [
      { type: "ESModule", path: "worker.js", contents: await bundle(entry, { ...WORKER_BUILD, ...build }) },
      { type: "CompiledWasm", path: "kernel.wasm", contents: readFileSync(KERNEL) },
    ],
    compatibilityDate: "2026-04-26",
    compatibilityFlags: options.flags,
    cf: false,
    d1Databases: databases,
    durableObjects: Object.fromEntries(
      [...bound(objects), ...bound(keyValueObjects)].map(([name, className]) => [
        name,
        { className, useSQLite: !keyValueObjects.includes(className) },
      ]),
    ),
    bindings: variables,
    assets: assets && { directory: assets, routerConfig: { has_user_worker: true } },
    port,
    defaultPersistRoot: folder,
  });
  const origin = await miniflare.ready;

  /** A GET, or with `body` a POST of it as JSON. */
  const request = (path: string, body?: unknown, init?: RequestInit) =>
    fetch(new URL(path, origin), {
      ...(body !== undefined && { method: "POST", body: JSON.stringify(body) }),
      ...init,
    });
  return {
    origin,
    request,
    async json(path: string, body?: unknown) {
      const response = await request(path, body);
      if (!response.ok) throw new Error(`${response.status} from ${path}: ${await response.text()}`);
      return response.json();
    },
    /** Runs statements, one a line, on a D1 binding. */
    sql: async (binding: string, lines: string) =>
      (await miniflare.getD1Database(binding)).exec(lines.replace(/\n+/g, "\n")),
    /** Fires the Worker's cron trigger. */
    scheduled: async (scheduledTime: Date) => (await miniflare.getWorker()).scheduled({ scheduledTime }),
    /** Kills workerd, with no chance to finish anything. */
    stop: () => miniflare.dispose(),
  };
}

/** The options of a request that asks for server-sent events. */
export const STREAM = { headers: { accept: "text/event-stream" } };

/** The events of a whole response, each with its `eventId`. */
export async function eventsOf(response: Response) {
  const found = (await response.text()).matchAll(/^id: (.*)\ndata: (.*)\n\n/gm);
  return Array.from(found, ([, eventId, data]) => ({ ...JSON.parse(data), eventId }));
}
