import type { Phase } from "../journal/events.js";
import type { StopReason } from "../journal/turns.js";
import { textOf } from "../ports/message.js";
import { releaseInput } from "./admission.js";
import { Prompt } from "./context.js";
import { checkOutput } from "./output.js";
import { callModel } from "./provider.js";
import { isLooping } from "./recovery.js";
import type { Schema } from "./schema.js";
import type { Steering } from "./steering.js";
import { runCalls } from "./tool-calls.js";
import type { Turn } from "./turn.js";

export interface LoopOptions {
  output: Schema | undefined;
  /** Absent for a subagent, which takes no messages from outside. */
  steering?: Steering;
}

/**
 * The agent loop. Each stage looks at the journal to see what is left for it to do, so a new run, a run
 * after a pause and a run after a crash all take this one path. Returns a reason if it stops short.
 */
export async function loop(turn: Turn, options: LoopOptions): Promise<StopReason | undefined> {
  const { session, settings } = turn;
  const prompt = new Prompt(turn);
  if (settings.limitsEachResume) session.turn.recent = [];

  releaseInput(turn);
  await prompt.setUp();
  await takePart(turn, "perceive");

  for (;;) {
    const { step } = session.turn;
    if (step) {
      await runCalls(turn);
      if (step.reply.finish !== "stop") return step.reply.finish;

      await checkOutput(turn, options.output);
      await takePart(turn, "evaluate");

      announce(turn, "decide");
      await options.steering?.deliver(turn.scope, ({ drafts }) => turn.addInput(drafts));
      if (session.answered) return void (await turn.accept?.(textOf(step.reply.parts)));
      if (isLooping(session.turn.recent)) return "loop";
    }
    if (session.turn.recent.length >= settings.maxSteps) return "max_steps";

    await takePart(turn, "plan");
    announce(turn, "act");
    await callModel(turn, prompt);
  }
}

/** Runs the middleware's hooks for a phase, unless the journal has their advice, and appends that advice. */
async function takePart(turn: Turn, phase: "perceive" | "plan" | "evaluate"): Promise<void> {
  const { session } = turn;
  const step = phase === "perceive" ? 0 : stepOf(turn, phase);
  if (session.turn.phases.has(`${phase}:${step}`)) return;
  announce(turn, phase);

  const hooked = turn.having(phase);
  if (!hooked.length) return;
  const advice: unknown[] = [];
  for (const [index, middleware] of hooked.entries())
    advice.push(
      await turn.hook(`${phase}:${step}.${index}`, (ctx) =>
        middleware[phase](turn.contextFor(middleware, ctx)),
      ),
    );
  const text = advice.filter((said) => typeof said === "string" && said).join("\n\n");
  turn.record("agent.phase", { phase, step, text: text || undefined });
}

function announce(turn: Turn, phase: Phase): void {
  turn.scope.emit({ type: "phase", phase, step: stepOf(turn, phase) });
}

/** A step is numbered by its reply, which the later phases have seen and the earlier ones wait for. */
function stepOf({ session }: Turn, phase: Phase): number {
  return phase === "evaluate" || phase === "decide" ? session.replies : session.replies + 1;
}
