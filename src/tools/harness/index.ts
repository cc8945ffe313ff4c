import type { Middleware } from "../../core/agent/middleware.js";
import { withoutSecrets } from "../../core/agent/secret-files.js";
import { checkChoice } from "../../core/options.js";
import { type ReplyPart, textOf } from "../../core/ports/message.js";
import { sumUsage } from "../../core/ports/model.js";
import { checkToolOptions } from "../check-options.js";
import { parserOf, type TreeSitterLoader } from "../code/tree-sitter.js";
import { shorten } from "../excerpt.js";
import { checkFiles, type WorkspaceOptions } from "../options.js";
import { add } from "./add.js";
import { answer } from "./answer.js";
import { isCapable } from "./capable.js";
import { change } from "./change.js";
import { create } from "./create.js";
import { fix } from "./fix.js";
import { CallsWanted, Job } from "./job.js";
import { lookupTools } from "./lookups.js";
import { rename } from "./rename.js";
import { restOf } from "./rest.js";
import { type Outcome, unchanged, type Work } from "./task.js";
import { understand, unlessQuestion } from "./understand.js";
import { withUnknownNames } from "./unknown-names.js";

/** A longer request is mostly pasted material, which the model has to read whole. */
const MAX_REQUEST_CHARS = 1000;
const STAGES = { question: answer, edit: change, add, bug: fix, create, rename };
const INCOMPLETE = "victor.harness.incomplete";

/** The options of `smallModelHarness()`. */
export interface HarnessOptions extends WorkspaceOptions {
  /** A parser with which changed code is checked. Without it, only the code's brackets are. */
  treeSitter?: TreeSitterLoader;
  /** Helps a capable model too. By default the harness steps aside for one. */
  always?: boolean;
}

/**
 * Returns middleware with which a small model answers questions on files and makes small changes to them.
 * Code finds the place and checks the result, and the model is asked only small questions. Spread it into
 * `use`. It writes and runs commands through the tools of any preset.
 */
export function smallModelHarness(given: HarnessOptions): Middleware[] {
  const { always, ...options } = given ?? {};
  checkToolOptions("smallModelHarness()", options);
  checkFiles(options);
  checkChoice("always", always, [true, false]);
  const { files } = withoutSecrets({ files: options.files }, options.secretFiles);
  const parse = options.treeSitter && parserOf(options.treeSitter);
  const tools = lookupTools(options);

  const harness: Middleware = {
    tools,
    async model(request, turn, next) {
      const plain = {
        ...request,
        tools: request.tools.filter((spec) => !tools.some(({ name }) => name === spec.name)),
      };
      if (request.output || (!always && isCapable(turn.model))) return next(plain);
      const job = new Job(turn, request, next);
      const replyOf = (parts: ReplyPart[]) => ({
        parts,
        finish: "stop" as const,
        usage: sumUsage(job.usages),
      });
      let outcomes: Outcome[] | undefined;
      try {
        outcomes = await outcomesOf({ job, files, parse });
      } catch (error) {
        if (error instanceof CallsWanted) return replyOf(error.parts);
        throw error;
      }
      await turn.state("workflow").set(INCOMPLETE + turn.path, !!outcomes?.some(({ isDone }) => !isDone));
      if (outcomes) return replyOf([{ type: "text", text: outcomes.map(({ text }) => text).join("\n\n") }]);
      const reply = await next(plain);
      return { ...reply, usage: sumUsage([...job.usages, reply.usage]) };
    },
    async evaluate(turn) {
      if (await turn.state("workflow").get(INCOMPLETE + turn.path)) turn.stop("incomplete");
    },
  };
  return [harness];
}

/** Nothing, if the model is to work by itself. */
async function outcomesOf(work: Work): Promise<Outcome[] | undefined> {
  const { job } = work;
  const outcomes: Outcome[] = [];
  const { messages, inputAt } = job.turn;
  let earlier = textOf(messages.slice(0, inputAt).findLast(({ role }) => role === "user")?.parts ?? []);
  for (const parts of job.inputs) {
    const text = textOf(parts).trim();
    if (!text || text.length > MAX_REQUEST_CHARS || parts.some(({ type }) => type !== "text"))
      return undefined;
    const understood = await understand(job, text);
    const task = understood && (await unlessQuestion(job, await withUnknownNames(work, understood)));
    if (!task || task.kind === "other") return undefined;
    const canDo = task.kind === "question" || (job.has("edit_file") && job.has("write_file"));
    const outcome = canDo
      ? await STAGES[task.kind](work, { ...task, earlier: shorten(earlier, 200) })
      : unchanged("The agent has no tools that change files.");
    if (!outcome) return undefined;
    outcomes.push(outcome);
    for (const part of await restOf(job, task, outcome)) {
      const next = await understand(job, part);
      const done =
        !next || next.kind === "other" || next.kind === "question"
          ? undefined
          : await STAGES[next.kind](work, next);
      outcomes.push(done?.touched ? done : { text: `This was not done: ${part}`, isDone: false });
    }
    earlier = text;
  }
  return outcomes.length ? outcomes : undefined;
}
