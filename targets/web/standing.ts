// What the page says of a thread besides its messages: what it is doing, why it has ended, and what it has used.
import type { ThreadState } from "../../src/core/client/follower.js";
import { canGoOn, lastInputOf } from "../../src/core/client/thread.js";
import { describeWaits } from "../../src/core/view/prompts.js";
import { isCall, type ThreadView } from "../../src/core/view/view.js";
import { duration } from "./dom.js";

const STOPS: Record<string, string> = {
  aborted: "Stopped.",
  budget: "The budget is used up.",
  denied: "A policy stopped this turn.",
  incomplete: "The job is not done.",
  length: "The reply reached the model's limit.",
  loop: "The model kept repeating itself.",
  max_steps: "The turn used all its steps.",
};

export function workOf({ view, sending, isOffline }: ThreadState): string {
  if (isOffline) return "The server cannot be reached. Trying again…";
  if (sending !== undefined) return "Sending…";
  if (view.status !== "running") return "";
  const last = view.messages.at(-1);
  const call = last?.parts.filter(isCall).find(({ status }) => status === "running");
  return call ? `Running ${call.name}…` : last?.isStreaming ? "Writing…" : "Working…";
}

export function noticeOf({ error, reason, waits }: ThreadView): string {
  if (error?.code === "busy") return "The agent is at work. Wait for it, or stop it, and then send again.";
  if (error) return error.message;
  if (reason) return STOPS[reason] ?? `Stopped: ${reason}.`;
  return waits ? `It waits for ${describeWaits(waits)}.` : "";
}

/** The label of the button after the last message, if it has one. */
export function retryOf(view: ThreadView): string {
  if (view.status === "failed") return "Retry";
  if (view.status === "stopped" && canGoOn(view)) return "Continue";
  const isOver = view.status === "done" || view.status === "stopped";
  const last = lastInputOf(view);
  return isOver && last && !last.isScheduled ? "Regenerate" : "";
}

export function figuresOf({ usage }: ThreadView, firstTokenMs: number | undefined): string {
  const { inputTokens, outputTokens, cachedTokens, cost } = usage;
  const figures = [
    inputTokens + outputTokens > 0 &&
      `${inputTokens.toLocaleString()} in, ${outputTokens.toLocaleString()} out`,
    cachedTokens !== undefined && `${Math.round((100 * cachedTokens) / (inputTokens || 1))}% cached`,
    firstTokenMs !== undefined && `first token ${duration(firstTokenMs)}`,
    cost !== undefined && `$${cost.toFixed(4)}`,
  ];
  return figures.filter(Boolean).join(" · ");
}
