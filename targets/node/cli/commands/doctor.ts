import { availableParallelism, totalmem } from "node:os";
import { Agent } from "../../../../src/core/agent/agent.js";
import { nameOf } from "../../../../src/core/agent/attempt.js";
import { messageOf } from "../../../../src/core/errors.js";
import { findEngine } from "../../embedded/engine.js";
import { describeDevice } from "../../embedded/gpu.js";
import { listEmbeddedModels } from "../../models/index.js";
import { formatSize } from "../../models/progress.js";
import { checkLocal, enterAirgap } from "../airgap.js";
import { chooseEmbedder } from "../choose-embedder.js";
import { chooseModel, findServers, requestedModel } from "../choose-model.js";
import { hasDatabase, projectDatabase, shownDatabase, userDatabase, withStore } from "../data.js";
import { describeEmbeddingEngine } from "../embedding-engine.js";
import { EXIT } from "../exit.js";
import type { Command, Flags } from "../flags.js";
import { verifyHome } from "../offline-home.js";
import { openChoice } from "../open-choice.js";
import { describeReport, reportOn, type ServerReport } from "../server-report.js";
import { stopSignal, windDown } from "../signals.js";
import { print, printJson } from "../terminal.js";
import { sandboxProblem } from "../toolbox.js";
import { version } from "../version.js";

const INDENT = `\n${" ".repeat(11)}`;

type Checks = Record<string, (flags: Flags) => Promise<string | { detail: string; servers: ServerReport[] }>>;

/** Each says what it found, or throws what is wrong. None downloads anything. */
const CHECKS: Checks = {
  async machine() {
    const hardware = `${availableParallelism()} cores, ${formatSize(totalmem())} of memory`;
    return `victor ${version()}, Node ${process.versions.node}, ${process.platform}-${process.arch}, ${hardware}`;
  },

  async threads(flags) {
    const path = projectDatabase(flags);
    if (!hasDatabase(path)) return `none yet; they will be kept in ${path}`;
    const threads = await withStore(path, (store) => store.list());
    return `${threads.length} in ${shownDatabase(path)}, ${threads.filter(({ status }) => status === "paused").length} paused`;
  },

  home: () => withStore(userDatabase(), async () => userDatabase()),

  async servers(flags) {
    const wish = requestedModel(flags);
    const servers = await findServers(wish);
    if (!servers.length) return wish.provider ? "none looked for" : "none found";
    const reports: ServerReport[] = [];
    for (const server of servers) reports.push(await reportOn(server, wish.id));
    return { detail: reports.map(describeReport).join("\n"), servers: reports };
  },

  async embedded() {
    const names = (await listEmbeddedModels()).filter(({ downloaded }) => downloaded).map(({ name }) => name);
    const found = `engine ${findEngine() ? `installed and runs on ${await describeDevice()}` : "not installed"}, ${names.join(", ") || "no model"} downloaded`;
    return findEngine() && names.length ? found : `${found}; victor pull gets what is missing`;
  },

  search: describeEmbeddingEngine,

  sandbox: async () => (await sandboxProblem()) ?? "commands are confined to the workspace",

  async model(flags) {
    const { provider, id } = await chooseModel(flags);
    return `a new thread would use ${id ? `${provider}:${id}` : `the default of ${provider}`}`;
  },
};

/** These load and use what the others only look for. */
const OFFLINE_CHECKS: Checks = {
  files: verifyHome,

  async model(flags) {
    const { model } = await openChoice(await chooseModel(flags));
    try {
      checkLocal(model);
      await new Agent({ model, maxOutputTokens: 1, maxRetries: 0 }).run("Hello", { signal: stopSignal() });
      return `${nameOf(model)} answers`;
    } finally {
      await windDown(model.close?.());
    }
  },

  async embedder(flags) {
    const embedder = chooseEmbedder(flags);
    await embedder.embed(["Hello"], { signal: stopSignal() });
    return `${embedder.id} answers`;
  },
};

export const doctor: Command = {
  summary: "Check the databases, the servers and their caches, the engine and the sandbox",
  operands: [],
  flags: ["model", "base-url", "db", "offline", "allow-host", "embedder", "json"],
  async run(_, flags) {
    let code: number = EXIT.done;
    if (flags.offline) enterAirgap(flags);
    for (const [check, run] of Object.entries({ ...CHECKS, ...(flags.offline && OFFLINE_CHECKS) })) {
      const { ok, detail, ...facts } = await run(flags).then(
        (found) => ({ ok: true, ...(typeof found === "string" ? { detail: found } : found) }),
        (error) => ({ ok: false, detail: messageOf(error) }),
      );
      if (!ok) code = EXIT.failed;
      if (flags.json) printJson({ check, ok, detail, ...facts });
      else
        print(
          `${ok ? "✓" : "✗"} ${check.padEnd(9)}${detail.replaceAll("\n", INDENT)}`,
          ok ? undefined : "red",
        );
    }
    return code;
  },
};
