import { existsSync } from "node:fs";
import { effectsOf, toolboxOf } from "../../../../src/core/agent/tool.js";
import { VictorError } from "../../../../src/core/errors.js";
import { toolRegistry, undoTurn } from "../../../../src/tools/index.js";
import { localFiles } from "../../files.js";
import { checkOwnDatabase, withThreads } from "../data.js";
import type { Command } from "../flags.js";
import { note, oneLine, print, printJson, printTable } from "../terminal.js";
import { openToolbox } from "../toolbox.js";

export const tools: Command = {
  summary: "List the tools that a preset has here",
  operands: [],
  flags: ["preset", "sandbox", "json"],
  async run(_, flags) {
    const { preset, options, tools } = await openToolbox(flags);
    const { specs, byName } = toolboxOf(tools);
    const rows = Object.entries(toolRegistry(options)).flatMap(([category, all]) =>
      all.flatMap(({ name }) => {
        const [tool, spec] = [byName.get(name), specs.find((other) => other.name === name)];
        return tool && spec ? [{ ...spec, category, effects: effectsOf(tool) }] : [];
      }),
    );
    if (flags.json) return rows.forEach(printJson);
    printTable([
      ["TOOL", "CATEGORY", "EFFECTS", "DOES"],
      ...rows.map((row) => [row.name, row.category, row.effects.join(" "), row.description]),
    ]);
    if (preset !== "minimal" && !options.treeSitter)
      note("For repo_map and find_symbol, install @vscode/tree-sitter-wasm.", "dim");
    if (preset === "full" && !options.browser)
      note("For browse, install playwright-core and Chromium.", "dim");
  },
};

export const undo: Command = {
  summary: "Take back the file changes of a thread's latest turn (default: the latest thread)",
  operands: ["[thread]"],
  flags: ["db"],
  run: ([named], flags) =>
    withThreads(flags, "existing", async (store) => {
      if (!named) checkOwnDatabase(flags);
      const thread = named ?? (await store.list({ limit: 1 }))[0]?.thread;
      if (!thread) throw new VictorError("nothing_to_undo", "This folder has no threads.");
      for (const path of await undoTurn(store, thread, localFiles(".")))
        print(`${existsSync(path) ? "Restored" : "Removed"} ${oneLine(path, 500)}`);
    }),
};
