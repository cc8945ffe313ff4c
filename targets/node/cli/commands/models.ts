import { listEmbeddedModels } from "../../models/index.js";
import { formatSize } from "../../models/progress.js";
import { findServers, requestedModel } from "../choose-model.js";
import type { Command } from "../flags.js";
import { EMBEDDED } from "../providers.js";
import { printJson, printTable } from "../terminal.js";

export const models: Command = {
  summary: "List the models of running servers, and the embedded ones",
  operands: [],
  flags: ["base-url", "json"],
  async run(_, flags) {
    const rows = [["MODEL", "STATE", "NOTES"]];
    const add = (model: string, facts: object, state: string, notes: unknown[]) =>
      flags.json
        ? printJson({ model, ...facts })
        : rows.push([model, state, notes.filter(Boolean).join(", ")]);

    for (const { provider, baseURL, models } of await findServers({
      baseURL: requestedModel(flags).baseURL,
    })) {
      for (const { id, ...info } of models) {
        const window = info.contextWindow && `${info.contextWindow}-token window`;
        const tools = info.supportsTools === false && "tools by prompt";
        add(`${provider}:${id}`, { baseURL, ...info }, info.loaded ? "loaded" : "ready", [
          baseURL,
          window,
          tools,
        ]);
      }
    }
    for (const { name, ...info } of await listEmbeddedModels()) {
      const state = info.downloaded ? "ready" : `${formatSize(info.downloadSize ?? info.size)} to pull`;
      add(`${EMBEDDED}:${name}`, info, state, [info.description]);
    }
    if (!flags.json) printTable(rows);
  },
};
