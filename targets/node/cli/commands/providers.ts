import { KEYS } from "../../../../src/adapters/providers/cloud/keys.js";
import { getOwn } from "../../../../src/core/json.js";
import { variable } from "../../variables.js";
import type { Command } from "../flags.js";
import { readConfig } from "../profiles.js";
import { EMBEDDED, PROVIDERS } from "../providers.js";
import { printJson, printTable } from "../terminal.js";

export const providers: Command = {
  summary: "List the providers, whether each has its key, and your profiles",
  operands: [],
  flags: ["json"],
  async run(_, flags) {
    const rows = [EMBEDDED, ...Object.keys(PROVIDERS)].map((name) => {
      const variables: readonly string[] = getOwn(KEYS, name) ?? [];
      const kind =
        name === EMBEDDED || PROVIDERS[name]?.local
          ? "local"
          : variables.length && name !== "inferflux"
            ? "cloud"
            : "server";
      return { name, kind, variables, keyFrom: variables.find(variable) };
    });
    const { profiles, default: usual } = await readConfig();
    const named = Object.entries(profiles).map(([name, { model }]) => ({
      name,
      kind: "profile",
      models: model.map((entry) => entry.model),
      isDefault: name.toLowerCase() === usual?.toLowerCase(),
    }));
    if (flags.json) return [...rows, ...named].forEach(printJson);
    printTable([
      ["NAME", "KIND", "NOTES"],
      ...rows.map(({ name, kind, variables, keyFrom }) => [
        name,
        kind,
        keyFrom ? `key from ${keyFrom}` : kind === "cloud" ? `needs ${variables.join(" or ")}` : "",
      ]),
      ...named.map(({ name, kind, models, isDefault }) => [
        name,
        kind,
        models.join(", ") + (isDefault ? " (the default)" : ""),
      ]),
    ]);
  },
};
