// Chain-of-thought distillation into a prompt: no weights are trained.
import type { Method } from "./experiment.js";
import { bootstrap } from "./mipro.js";

const WORKED_EXAMPLES = 3;

/** The teacher solves cases, and explains those that it got right. The student gets that reasoning, as examples or as steps. */
export const distill: Method = async (experiment, task) => {
  const successes = (await bootstrap(experiment, task)).slice(0, WORKED_EXAMPLES);
  if (!successes.length) return;

  for (const name of task.names) {
    const worked: string[] = [];
    for (const { traces } of successes) {
      const [request, ...response] = (traces[name] ?? "").split("\n");
      const reasoning = await experiment.write(
        "reasoning",
        `${traces[name]}\n\nThat was right. Explain briefly, step by step, how the assistant gets from the request to its response.`,
      );
      if (reasoning) worked.push([request, `Reasoning: ${reasoning}`, ...response].join("\n"));
    }
    if (!worked.length) continue;
    const steps = await experiment.write(
      "steps",
      `${worked.join("\n\n")}\n\nWrite the method that these share, as at most five numbered steps that fit any such task.`,
    );

    const { sections } = experiment.best;
    for (const addition of [
      steps && `Work in these steps:\n${steps}`,
      `Examples:\n\n${worked.join("\n\n")}`,
    ].filter(Boolean))
      await experiment.validate({ ...sections, [name]: `${sections[name]}\n\n${addition}` }, task.validation);
  }
};
