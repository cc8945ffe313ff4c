import { checkCounts, invalidArgument } from "../errors.js";
import { RESUME_OPTIONS, START_OPTIONS } from "../journal/program.js";
import { checkChoice, checkOptions, checkSpelling } from "../options.js";
import { checkSampling, SAMPLING } from "../ports/sampling.js";
import type { AgentOptions, AgentResumeOptions, AgentRunOptions } from "./agent.js";
import type { Middleware } from "./middleware.js";

/** All the options of an agent but its store. */
export const AGENT_SETTINGS = [
  "model",
  "system",
  "tools",
  "use",
  "maxSteps",
  "limitsEachResume",
  "maxRetries",
  "modelTimeoutMs",
  ...SAMPLING,
  "maxOutputTokens",
  "thinking",
] as const;
const AGENT_OPTIONS = [...AGENT_SETTINGS, "store"] as const;
const HOOKS = ["input", "perceive", "plan", "evaluate", "compact", "run", "model", "tool"];
const RULE_HOOKS = ["request", "toolCall", "toolResult", "response"];

const IN_USE = 'Middleware, such as a policy or a budget, goes in "use".';
const ON_TOOL = "That is an option of each tool, and of a preset.";
const MISPLACED = { needsApproval: ON_TOOL, middleware: IN_USE, policy: IN_USE, budget: IN_USE };

/** The same advice for each of `names`. */
const adviceFor = (names: readonly string[], advice: string) =>
  Object.fromEntries(names.map((name) => [name, advice]));

export function checkAgentOptions(options: AgentOptions): void {
  checkOptions("new Agent()", options, AGENT_OPTIONS, {
    ...adviceFor([...START_OPTIONS, "output"], "That is an option of each run: agent.run(input, options)."),
    ...MISPLACED,
    instructions: 'Did you mean "system"?',
    maxTokens: 'Did you mean "maxOutputTokens"?',
  });
  const {
    model,
    tools = [],
    use = [],
    maxSteps,
    maxRetries,
    maxOutputTokens,
    modelTimeoutMs,
  } = options ?? {};
  if (!model?.generate) throw invalidArgument('An agent needs a model, such as ollama("qwen3:4b").');
  if (!Array.isArray(tools) || !Array.isArray(use)) throw invalidArgument('"tools" and "use" are lists.');
  checkCounts(1, { maxSteps, maxOutputTokens, modelTimeoutMs });
  checkCounts(0, { maxRetries });
  checkSampling(options);
  checkChoice("thinking", options.thinking, [true, false, "low", "medium", "high"]);
  for (const middleware of use) checkMiddleware(middleware);
}

/** Middleware may have members of its own, so only what would plainly do nothing is refused. */
function checkMiddleware(middleware: Middleware): void {
  if (typeof middleware !== "object" || !middleware || Array.isArray(middleware) || "then" in middleware)
    throw invalidArgument(
      'Each item of "use" must be middleware. Call or await what makes it, and spread a list.',
    );
  if (RULE_HOOKS.some((hook) => hook in middleware)) throw invalidArgument("Put rules in policy([...]).");
  const members = Object.entries(middleware);
  const functions = members.flatMap(([key, value]) => (typeof value === "function" ? key : []));
  checkSpelling("Middleware", functions, HOOKS);
  checkSpelling("Middleware", Object.keys(middleware), ["inherit", "innermost", "localOnly"]);
  if (functions.length && ![...HOOKS, "tools"].some((hook) => hook in middleware))
    throw invalidArgument(`Middleware has no hook "${functions[0]}". Its hooks are: ${HOOKS.join(", ")}.`);
}

const ON_AGENT = "That is an option of new Agent().";

export function checkRunOptions(options: AgentRunOptions): void {
  checkOptions("An agent's run", options, [...START_OPTIONS, "output", "history", "rewind"], {
    messages: 'Did you mean "history"?',
    ...adviceFor(AGENT_OPTIONS, ON_AGENT),
    ...MISPLACED,
  });
  checkChoice("ifBusy", options.ifBusy, ["throw", "queue", "steer"]);
  checkCounts(0, { rewind: options.rewind });
  if (options.rewind !== undefined && options.parent)
    throw invalidArgument("A run with a `parent` has no turns to rewind.");
}

export function checkResumeOptions(options: AgentResumeOptions): void {
  checkOptions("An agent's resume", options, [...RESUME_OPTIONS, "output"], {
    ...adviceFor(START_OPTIONS, "Only a run with new input takes that."),
    ...adviceFor(AGENT_OPTIONS, ON_AGENT),
  });
}
