import { existsSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { messageOf } from "../../../../src/core/errors.js";
import { findEngine } from "../../embedded/engine.js";
import { listEmbeddedModels } from "../../models/index.js";
import { formatSize } from "../../models/progress.js";
import { chooseModel, findServers, wishOf } from "../choose-model.js";
import { projectDatabase, userDatabase, withStore } from "../data.js";
import { EXIT } from "../exit.js";
import type { Command, Flags } from "../flags.js";
import { version } from "../help.js";
import { print, printJson } from "../terminal.js";

/** Each says what it found, or throws what is wrong. None downloads anything or calls a model. */
const CHECKS: Record<string, (flags: Flags) => Promise<string>> = {
  async machine() {
    const hardware = `${availableParallelism()} cores, ${formatSize(totalmem())} of memory`;
    return `victor ${version()}, Node ${process.versions.node}, ${process.platform}-${process.arch}, ${hardware}`;
  },

  async threads(flags) {
    const path = projectDatabase(flags);
    if (!existsSync(path)) return `none yet; they will be kept in ${path}`;
    const threads = await withStore(path, (store) => store.list());
    return `${threads.length} in ${path}, ${threads.filter(({ status }) => status === "paused").length} paused`;
  },

  home: () => withStore(userDatabase(), async () => userDatabase()),

  async servers(flags) {
    const wish = wishOf(flags);
    const servers = await findServers(wish);
    const described = servers.map(({ provider, baseURL = "its default port", models }) => {
      return `${provider} at ${baseURL}, with ${models.map(({ id }) => id).join(", ") || "no model"}`;
    });
    return described.join("; ") || (wish.provider ? "none looked for" : "none found");
  },

  async embedded() {
    const names = (await listEmbeddedModels()).filter(({ downloaded }) => downloaded).map(({ name }) => name);
    const found = `engine ${findEngine() ? "installed" : "not installed"}, ${names.join(", ") || "no model"} downloaded`;
    return findEngine() && names.length ? found : `${found}; victor pull gets what is missing`;
  },

  async model(flags) {
    const { provider, id } = await chooseModel(flags);
    return `a new thread would use ${id ? `${provider}:${id}` : `the default of ${provider}`}`;
  },
};

export const doctor: Command = {
  summary: "Check the databases, the servers and the embedded engine",
  operands: [],
  flags: ["model", "base-url", "db", "json"],
  async run(_, flags) {
    let code: number = EXIT.done;
    for (const [check, run] of Object.entries(CHECKS)) {
      const { ok, detail } = await run(flags).then(
        (detail) => ({ ok: true, detail }),
        (error) => ({ ok: false, detail: messageOf(error) }),
      );
      if (!ok) code = EXIT.failed;
      if (flags.json) printJson({ check, ok, detail });
      else print(`${ok ? "✓" : "✗"} ${check.padEnd(9)}${detail}`, ok ? undefined : "red");
    }
    return code;
  },
};
