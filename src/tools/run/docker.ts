import * as v from "valibot";
import { type Tool, tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import type { Shell } from "../../core/ports/shell.js";
import { maybeText } from "../kit.js";
import { settingsOf, type ToolOptions } from "../options.js";
import { sendingOut } from "../outward.js";
import { operand, outputOf, typed } from "./command.js";

const MEMORY = "1g";

const INPUT = v.object({
  action: v.picklist(["ps", "images", "logs", "inspect", "stop", "pull", "build", "run"]),
  name: maybeText(),
  args: v.optional(v.array(v.string())),
});

/** A model chooses no option, since a mount or a privileged container would give it the host. */
function commandOf({ action, name, args = [] }: v.InferOutput<typeof INPUT>): string[] {
  if (action === "ps" || action === "images")
    return ["docker", action, ...(action === "ps" ? ["--all"] : [])];
  if (!name) throw invalidArgument(`${action} needs the name of an image or a container.`);
  if (action === "build") return ["docker", "build", `--tag=${name}`, "."];
  if (action === "logs") return ["docker", "logs", "--tail=200", operand(name)];
  if (action !== "run") return ["docker", action, operand(name)];
  const confined = ["--rm", "--network=none", "--cap-drop=ALL", `--memory=${MEMORY}`];
  return ["docker", "run", ...confined, operand(name), ...args];
}

/** The tool `docker`. Its shell must reach the engine, which one in a sandbox does not. */
export function dockerTool(shell: Shell, options: ToolOptions = {}): Tool {
  const settings = settingsOf(options);
  const docker = tool({
    name: "docker",
    description:
      "Manage images and containers. build uses the Dockerfile here, and run passes args to the image.",
    input: INPUT,
    effects: ["read", "write", "exec", "network"],
    preview: (input) => typed(commandOf(input)),
    execute: (input, ctx) => outputOf(commandOf(input), { ...settings, shell, ctx }),
  });
  const { needsApproval = true } = options;
  return {
    ...sendingOut(options, docker),
    needsApproval: ({ action }: v.InferOutput<typeof INPUT>) =>
      needsApproval && action !== "ps" && action !== "images",
  };
}
