// A thread's entries as the bars of a timeline.
import { changeFrom, type RequestNews } from "../agent/context.js";
import { eventsByEntry, type PastEvent } from "../agent/replay.js";
import type { ResultData, Setup } from "../agent/session.js";
import { TOOL_CALLER_NAME } from "../agent/told.js";
import { getOrCreate } from "../get-or-create.js";
import { START } from "../graph/definition.js";
import { type StepData, scopeName } from "../graph/steps.js";
import type { EntryType } from "../journal/entry.js";
import type { RetryData } from "../journal/retry.js";
import { childPath } from "../journal/scope.js";
import type { Approval, Ending, Opening } from "../journal/turns.js";
import { outcomeOf, reasonOf, type Verdict } from "../journal/verdicts.js";
import { isPlainObject, type Json, type JsonObject } from "../json.js";
import type { Usage } from "../ports/model.js";
import type { Entry } from "../ports/store.js";
import { hasFailed } from "./index/summary.js";

const PREVIEW_CHARS = 160;

export interface Span {
  kind:
    | "input"
    | "model"
    | "tool"
    | "retry"
    | "approval"
    | "question"
    | "wait"
    | "agent"
    | "node"
    | "policy"
    | "note"
    | "error";
  name: string;
  /** The start of what it said or did. */
  text: string;
  /** The entry that has more about it. */
  position: number;
  /** The position at which it was first known, which says what turn it belongs to. */
  since: number;
  /** Where in the thread it happened. */
  scope: string;
  /** For a call, node or subagent: the scope of all that happened inside it. */
  path?: string;
  start: number;
  /** Absent until it ends. */
  end?: number;
  outcome?: "failed" | "declined" | "denied";
  usage?: Usage;
  /** For a model call: what kept its prompt from extending the one before. */
  resetBy?: string;
}

export function preview(value: unknown): string {
  const text = (typeof value === "string" ? value : (JSON.stringify(value) ?? "")).slice(
    0,
    4 * PREVIEW_CHARS,
  );
  const letters = Array.from(text.replace(/\s+/g, " ").trim());
  return letters.length > PREVIEW_CHARS ? `${letters.slice(0, PREVIEW_CHARS).join("")}…` : letters.join("");
}

/** The agent whose prompt this entry replaces, if it does. Format 1 kept that in shared state. */
export function compactedIn({ type, scope, data }: Entry): string | undefined {
  if (type === "agent.compaction") return scope;
  return type === "state"
    ? /^state:conversation::victor\.compaction:(.*)$/s.exec(`${(data as JsonObject).slot}`)?.[1]
    : undefined;
}

/** What is known of an agent at some entry. */
interface Speaker {
  setup?: Setup;
  sent?: Setup;
  resetBy?: string;
  calls: Span[];
  /** When the wait after its latest failed try was over. */
  triedAt?: number;
}

export class Spans {
  readonly all = new Set<Span>();
  readonly #speakers = new Map<string, Speaker>();
  /** The spans that have not ended, by their path or the id of their question. */
  readonly #open = new Map<string, Span>();
  readonly #graphs = new Map<string, { steps: number; due: Span[] }>();
  readonly #started = new Set<Span>();
  /** The scopes in which a policy has said no. */
  readonly #denied = new Set<string>();
  #entry!: Entry;
  #position = 0;

  constructor(entries: readonly Entry[]) {
    const events = eventsByEntry({ path: "", entries });
    for ([this.#position, this.#entry] of entries.entries()) this.#read(events[this.#position] ?? []);
  }

  #add(kind: Span["kind"], name: string, more: Partial<Span> = {}): Span {
    const [{ scope, at }, position] = [this.#entry, this.#position];
    const span = { kind, name, text: "", position, since: position, scope, start: at, end: at, ...more };
    this.all.add(span);
    return span;
  }

  #begin(key: string, kind: Span["kind"], name: string, more: Partial<Span>): Span {
    const span = this.#add(kind, name, { ...more, end: undefined });
    this.#open.set(key, span);
    return span;
  }

  #end(key: string, more: Partial<Span> = {}): void {
    Object.assign(this.#open.get(key) ?? {}, { end: this.#entry.at }, more);
    this.#open.delete(key);
  }

  #speaker(scope = this.#entry.scope): Speaker {
    return getOrCreate(this.#speakers, scope, () => ({ calls: [] }));
  }

  #read(events: readonly PastEvent[]): void {
    const { type, scope, at } = this.#entry;
    const data = this.#entry.data as never;
    const compacted = compactedIn(this.#entry);
    if (compacted !== undefined) {
      this.#speaker(compacted).resetBy = "compaction";
      this.#add("note", "The prompt was compacted", { scope: compacted });
    }
    for (const event of events)
      if (event.type === "input") this.#add("input", "Input", { text: preview(event.text) });
    const call = () => this.#speaker().calls[(data as ResultData).call] ?? ({} as Span);

    switch (type as EntryType) {
      case "run.start":
        if (scope)
          this.#begin(scope, "agent", runName(scope, data), {
            path: scope,
            scope: scope.replace(/\/[^/]*$/, ""),
          });
        return;
      case "run.end":
        this.#endRun(data);
        return;
      case "agent.setup":
        this.#speaker().setup = data;
        // A tool that is called with no model is shown as just the call.
        if ((data as Setup).model === TOOL_CALLER_NAME) this.all.delete(this.#open.get(scope) as Span);
        return;
      case "agent.rewind":
        this.#speaker().resetBy = "rewind";
        this.#add("note", `The thread was taken back to before turn ${(data as { turn: number }).turn + 1}`);
        return;
      case "agent.reply":
        this.#reply(data, events);
        return;
      case "agent.stopped":
        this.#add("note", "A reply was stopped", { text: preview((data as { text: string }).text) });
        return;
      case "tool.start":
        call().start = at;
        this.#started.add(call());
        return;
      case "tool.result": {
        const isDenied = this.#denied.has(call().path as string) && !this.#started.has(call());
        if (!this.#started.has(call())) call().start = at;
        const outcome = isDenied
          ? "denied"
          : hasFailed(data)
            ? "failed"
            : (data as ResultData).isError
              ? "declined"
              : undefined;
        const text = `${call().text} → ${preview((data as ResultData).output)}`;
        Object.assign(call(), { end: at, position: this.#position, outcome, text });
        return;
      }
      case "retry": {
        const { attempt, delayMs, message } = data as RetryData;
        this.#speaker().triedAt = at + delayMs;
        this.#add("retry", `Try ${attempt} failed, then a wait`, {
          text: preview(message),
          end: at + delayMs,
          outcome: "failed",
        });
        return;
      }
      case "interrupt":
        this.#ask(data);
        return;
      case "answer":
        this.#answer(data);
        return;
      case "verdict": {
        const verdict: Verdict = data;
        if (verdict.decision === "allow" && !verdict.findings?.length) return;
        const outcome = outcomeOf(verdict) === "deny" ? "denied" : undefined;
        if (outcome) this.#denied.add(scope);
        this.#add("policy", `${verdict.policy}: ${verdict.decision}`, {
          text: preview(reasonOf(verdict)),
          outcome,
        });
        return;
      }
      case "result":
        if (this.#open.get(scope)?.kind === "node") this.#end(scope);
        return;
      case "graph.step":
        this.#step(data);
        return;
      case "trial":
        if (!(data as JsonObject).from) return;
        this.#add("note", "The fork begins here");
        // The nodes that are due run after it.
        for (const span of this.#graphs.get("")?.due ?? [])
          if (span.position === this.#position - 1 && this.all.delete(span))
            this.all.add(Object.assign(span, { since: this.#position }));
    }
  }

  #endRun({ status, reason, error }: Ending): void {
    const { scope } = this.#entry;
    if (scope)
      this.#end(scope, status === "done" ? {} : { outcome: "failed", text: `It stopped: ${reason}` });
    else if (error) this.#add("error", error.code, { text: preview(error.message), outcome: "failed" });
  }

  #reply(news: RequestNews, events: readonly PastEvent[]): void {
    const speaker = this.#speaker();
    const sent = news.sent ?? speaker.sent ?? speaker.setup;
    const resetBy =
      speaker.sent && (news.resetBy ?? speaker.resetBy ?? (sent && changeFrom(speaker.sent, sent)));
    Object.assign(speaker, { sent, resetBy: undefined });
    const reply = events.find((event) => event.type === "reply");
    const figures = events.find((event) => event.type === "usage");
    if (!reply || !figures) return;
    const { model, usage, durationMs } = figures;
    if (model !== TOOL_CALLER_NAME) {
      const text = preview(reply.text || reply.calls.map(({ name }) => `${name}(…)`).join(", "));
      const { at } = this.#entry;
      this.#add("model", model, {
        text,
        start: Math.min(at, Math.max(at - durationMs, speaker.triedAt ?? 0)),
        usage,
        resetBy,
      });
    }
    speaker.calls = reply.calls.map(({ name, args, path }) =>
      this.#add("tool", name, { text: preview(args), path, end: undefined }),
    );
  }

  #ask({ id, kind, value }: { id: string; kind?: string; value: Json }): void {
    const fields = (isPlainObject(value) ? value : {}) as JsonObject;
    if (kind === "wait")
      this.#begin(id, "wait", fields.signal ? `Waits for "${fields.signal}"` : "Sleeps", {});
    else if (kind === "breakpoint")
      this.#begin(id, "approval", "Breakpoint", { text: `${fields.when} ${fields.node}` });
    else if (kind === "approval" || kind === "policy")
      this.#begin(id, "approval", "Approval", { text: preview(fields.reason ?? "") });
    else
      this.#begin(id, "question", kind === "tool" ? "Runs in the client" : "Question", {
        text: preview(fields.prompt ?? value),
      });
  }

  #answer({ id, value }: { id: string; value: Json }): void {
    const asked = this.#open.get(id);
    if (asked?.name !== "Approval") {
      this.#end(id, asked?.kind === "question" ? { text: `${asked.text} → ${preview(value)}` } : {});
      return;
    }
    const { approved, by, reason, args, output } = (value ?? {}) as unknown as Approval;
    const how = !approved
      ? "Declined"
      : output !== undefined
        ? "Given a result"
        : args !== undefined
          ? "Edited and allowed"
          : "Allowed";
    const text = preview(`${how}${by ? ` by ${by}` : ""}${reason ? `: ${reason}` : ""}`);
    this.#end(id, { text, outcome: approved ? undefined : "declined" });
  }

  #step({ ran, next }: StepData): void {
    const { scope, at } = this.#entry;
    const graph = getOrCreate(this.#graphs, scope, () => ({ steps: 0, due: [] }));
    for (const span of graph.due) {
      // A node that waits for other branches is due again in the next step.
      if (ran.includes(span.name)) Object.assign(span, { end: span.end ?? at, position: this.#position });
      else if (!ran.includes(START)) this.all.delete(span);
      this.#open.delete(span.path as string);
    }
    graph.steps++;
    graph.due = next.map((task, index) => {
      const path = childPath(scope, scopeName(task, graph.steps, index));
      return this.#begin(path, "node", task.node, {
        path,
        text: task.input === undefined ? "" : preview(task.input),
      });
    });
  }
}

/** A member of a team goes by its id. */
function runName(scope: string, { kind }: Opening): string {
  if (/\/compact@|\/model:\d+@/.test(scope)) return "Middleware's agent";
  const member = /\/member:([^/]+)\/[^/]+$/.exec(scope)?.[1];
  return member ?? (kind === "agent" ? "Subagent" : "Subgraph");
}
