import { onAbort } from "../async.js";
import type { VictorError } from "../errors.js";
import type { RunContext } from "../journal/context.js";
import { HandOver } from "../journal/hand-over.js";
import { toJson } from "../json.js";
import type { ReplyPart } from "../ports/message.js";
import type { Model, ModelCall, ModelReply, ModelRequest } from "../ports/model.js";
import { sharedRecordsOf } from "../ports/store.js";
import { stopwatch } from "../time.js";
import { moreToWithhold, withholding } from "./attachments.js";
import { attempt, nameOf } from "./attempt.js";
import { checkedReply } from "./check-hooks.js";
import type { Prompt } from "./context.js";
import { Deltas } from "./deltas.js";
import { Retries } from "./recovery.js";
import type { Session } from "./session.js";
import { replyEvent } from "./told.js";
import type { Turn } from "./turn.js";

/** Asks the model for its next reply, through the middleware, and stores it. */
export async function callModel(turn: Turn, prompt: Prompt): Promise<void> {
  const { scope, session, settings } = turn;
  const { journal } = scope.run;
  const retries = new Retries(scope, settings.maxRetries);
  const elapsed = stopwatch();
  let firstTokenMs: number | undefined;
  let latest: Deltas | undefined;
  const deltas = () => {
    if (latest?.attempt !== retries.attempt) latest = new Deltas(scope, session, retries.attempt);
    return latest;
  };
  const call: ModelCall = {
    signal: scope.signal,
    conversation: scope.parent?.conversation ?? journal.thread + scope.path,
    metadata: scope.environment.metadata,
    thread: journal.thread,
    owner: scope.run.turn.owner,
    records: sharedRecordsOf(journal.store),
    store: journal.store,
    timeLimit: { ms: settings.modelTimeoutMs },
    onAccepted(listener) {
      turn.accept = listener;
    },
    onDelta(type, text) {
      firstTokenMs ??= elapsed();
      deltas().addText(type, text);
    },
    onCallDelta(delta) {
      firstTokenMs ??= elapsed();
      deltas().addCall(delta);
    },
    retry: (error, delayMs) => retries.spend(error, delayMs),
  };

  let withheld: Session["withheld"];
  const send = async (request: ModelRequest, model: Model) => {
    turn.accept = undefined;
    retries.model = nameOf(model);
    prompt.compare(request);
    const known = session.withheld?.model === nameOf(model) ? session.withheld.parts : [];
    for (let places = known; ; ) {
      const sent = withholding(request, session, places);
      prompt.watch(sent, model);
      await scope.commit();
      try {
        const reply = await retries.around(() =>
          attempt(model, sent, { ...call, localOnly: journal.localOnly }),
        );
        // Only a reply shows that the attachments were the cause.
        if (places !== known) withheld = { model: nameOf(model), parts: places };
        return reply;
      } catch (error) {
        const more = !scope.signal.aborted && moreToWithhold(error as VictorError, session, places);
        if (!more) throw error;
        places = more;
        retries.announce(error as VictorError, 0, " Trying without earlier attachments.");
      }
    }
  };
  const wrappers = turn.having("model");
  const through = async (
    index: number,
    ctx: RunContext,
    request: ModelRequest,
    model: Model,
  ): Promise<ModelReply> => {
    const wrapper = wrappers[index];
    if (!wrapper) return send(request, model);
    const next = (changed: ModelRequest, other = model) => through(index + 1, ctx, changed, other);
    return checkedReply(await wrapper.model(request, { ...turn.contextFor(wrapper, ctx), model }, next));
  };

  const forgetAbort = onAbort(scope.signal, () => keepStopped(turn, deltas()));
  const {
    parts,
    finish,
    usage,
    model = nameOf(settings.model),
  } = await (wrappers.length
    ? turn.hook(`model:${session.replies + 1}`, (ctx) => through(0, ctx, prompt.request(), settings.model))
    : send(prompt.request(), settings.model)
  ).finally(forgetAbort);

  const kept = withUniqueIds(
    finish === "length" ? parts.filter(({ type }) => type !== "tool_call") : parts,
    turn,
  );
  deltas().finish(kept);
  const durationMs = elapsed();
  const figures = toJson({ usage, model, firstTokenMs: firstTokenMs ?? durationMs, durationMs }, "reply");
  turn.record("agent.reply", { parts: kept, finish, ...figures, ...prompt.news(), withheld });
  if (scope.environment.listener) {
    const place = { path: scope.path, number: session.replies, tools: settings.toolbox.specs };
    scope.emit(replyEvent({ parts: kept, model }, place));
  }
  scope.emit({ type: "usage", ...figures });
}

/** A person who stops a reply still wants to read what came. */
function keepStopped(turn: Turn, { texts: { content: text, thinking } }: Deltas): void {
  if (turn.scope.closed || !(text || thinking) || turn.scope.signal.reason instanceof HandOver) return;
  turn.record("agent.stopped", { text, thinking });
  turn.scope.emit({ type: "reply_stopped", text, thinking });
}

/** Servers omit call ids, or start again from the same one in each reply. */
function withUniqueIds(parts: readonly ReplyPart[], { session }: Turn): ReplyPart[] {
  const fresh = new Set<string>();
  return parts.map((part, index) => {
    if (part.type !== "tool_call") return part;
    const taken = (id: string) => !id || fresh.has(id) || session.callIds.has(id);
    let id = taken(part.id) ? `call_${session.replies + 1}_${index}` : part.id;
    while (taken(id)) id += "_";
    fresh.add(id);
    return { ...part, id };
  });
}
