import { type Command, OF_OWN_AGENT } from "../flags.js";

const FLAGS = ["model", "base-url", "profile", "handlers", "resume", "db", "json"] as const;

export const evaluate: Command = {
  summary: "Score each model and harness on a file of cases. It exits with 5 on a regression",
  operands: ["[file]"],
  flags: ["agent", ...OF_OWN_AGENT, "vertical", "embedder", "baseline", "html", ...FLAGS],
  takesModels: true,
  run: async ([file], flags) => (await import("../evaluation/run.js")).runEvaluation(file, flags),
};

export const optimize: Command = {
  summary: "Search for a better prompt, and promote it if it wins on held-out cases",
  operands: ["<file>"],
  flags: ["rollback", "embedder", ...FLAGS],
  run: async ([file = ""], flags) => (await import("../evaluation/run.js")).runOptimization(file, flags),
};
