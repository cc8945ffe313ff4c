import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import { type Bench, maybeText, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import { effectsOn, operand, typed, watch } from "./command.js";

const ACTIONS = ["list", "outdated", "audit", "update"] as const;
type Commands = Partial<Record<(typeof ACTIONS)[number], string>>;

const PIP: Commands = {
  list: "pip list",
  outdated: "pip list --outdated",
  audit: "pip-audit",
  update: "pip install --upgrade",
};

/** By the file that shows which manager a project uses. The first that is there wins. */
const MANAGERS: Record<string, Commands> = {
  "pnpm-lock.yaml": {
    list: "pnpm list",
    outdated: "pnpm outdated",
    audit: "pnpm audit",
    update: "pnpm update --ignore-scripts",
  },
  "package.json": {
    list: "npm ls",
    outdated: "npm outdated",
    audit: "npm audit",
    update: "npm update --ignore-scripts",
  },
  "Cargo.toml": {
    list: "cargo tree --depth 1",
    outdated: "cargo update --dry-run",
    audit: "cargo audit",
    update: "cargo update",
  },
  "go.mod": {
    list: "go list -m all",
    outdated: "go list -m -u all",
    audit: "govulncheck ./...",
    update: "go get -u",
  },
  "pyproject.toml": PIP,
  "requirements.txt": PIP,
};

export function dependenciesTool(options: WorkspaceOptions): Tool {
  async function commandOf({ action, name }: { action: keyof Commands; name?: string }, { files }: Bench) {
    if (action === "update" && !name) throw invalidArgument("Name the package to update.");
    for (const [file, commands] of Object.entries(MANAGERS)) {
      if (!(await files.stat(file))) continue;
      return [
        ...(commands[action] as string).split(" "),
        ...(action === "update" ? [operand(name ?? "")] : []),
      ];
    }
    throw invalidArgument(`The workspace has none of ${Object.keys(MANAGERS).join(", ")}.`);
  }

  return workspaceTool(options, {
    name: "dependencies",
    description: "List, check, audit or update the project's packages.",
    input: v.object({ action: v.picklist(ACTIONS), name: maybeText() }),
    effects: effectsOn(options.shell),
    preview: async (input, bench) => typed(await commandOf(input, bench)),
    async execute(input, bench) {
      // These programs also end with an error when they have found something.
      const { exitCode, text } = await watch(await commandOf(input, bench), bench);
      return exitCode ? `Exit code ${exitCode}.\n${text}` : text || "Nothing to report.";
    },
  });
}
