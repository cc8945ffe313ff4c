import {
  type CallToolResult,
  createMcpHandler,
  type InputRequiredResult,
  inputRequired,
  McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { jsonSchema } from "../../core/agent/json-schema.js";
import { effectsOf, onlyReads } from "../../core/agent/tool.js";
import { onAbort } from "../../core/async.js";
import { digestOf } from "../../core/digest.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import type { RunEvent } from "../../core/journal/events.js";
import type { Interrupt, Outcome } from "../../core/journal/turns.js";
import { checkOptions } from "../../core/options.js";
import { every } from "../../core/time.js";
import { answersTo, describeWaits, type Prompt, promptOf, type Reply } from "../../core/view/prompts.js";
import { type Caller, Catalog, OFFER_OPTIONS, type Offer, type Offered } from "../catalog.js";
import { isApproval } from "../http/approvals.js";
import type { Host } from "../http/host.js";
import { LiveRuns } from "../http/live-runs.js";
import { isMcpThread, newMcpThread } from "../http/targets.js";
import { Threads } from "../http/threads.js";
import { contentOf } from "./results.js";
import { currentDraft } from "./schema.js";

const PROGRESS_MS = 10_000;
const TASK = { type: "object", properties: { task: { type: "string" } }, required: ["task"] };
const STATE = { type: "object", properties: { input: { type: "object" } } };
const form = (field: string, type: "boolean" | "string") => ({
  type: "object" as const,
  properties: { [field]: { type: type as "string" } },
  required: [field],
});

type Result = Outcome & { text?: string; output?: string; problem?: string; state?: { output?: unknown } };
type Elicited = { action?: string; content?: { approved?: unknown; answer?: unknown } };

/**
 * Offers tools to MCP clients, with each agent, workflow and team as one more tool. It returns a function
 * that makes a server of the official SDK, which you can pass to the SDK's `serveStdio`.
 */
export function mcpServer(offer: Offer): () => McpServer {
  const host = hostOf("mcpServer()", offer);
  return () => serverOf(new Threads(host, {}, undefined));
}

/**
 * Serves MCP over HTTP. Pass this function as the `mcp` option of `createApp`. It checks no Host, Origin or
 * token itself: the app does that, and passes `threads` so that its `authorize` applies.
 */
export function mcpHandler(
  offer: Offer,
): (request: Request, caller: Caller, threads?: Threads) => Promise<Response> {
  const host = hostOf("mcpHandler()", offer);
  let handler: ReturnType<typeof createMcpHandler> | undefined;
  return (request, caller, threads = new Threads(host, caller, caller.owner)) => {
    handler ??= createMcpHandler(({ authInfo }) => serverOf(authInfo?.extra?.threads as Threads));
    return handler.fetch(request, { authInfo: { token: "", clientId: "", scopes: [], extra: { threads } } });
  };
}

function hostOf(where: string, offer: Offer): Host {
  const ofApp = "That is an option of createApp(). Give that app `mcp: mcpHandler`.";
  checkOptions(where, offer, OFFER_OPTIONS, { token: ofApp, auth: ofApp, authorize: ofApp });
  return { catalog: new Catalog(offer), live: new LiveRuns() };
}

function serverOf(threads: Threads): McpServer {
  const server = new McpServer({ name: "victor-edge", version: "1" });
  for (const offered of threads.catalog.all) {
    const { kind, name, description, tool, parameters = kind === "workflows" ? STATE : TASK } = offered;
    const annotations = tool && {
      readOnlyHint: onlyReads(tool),
      openWorldHint: effectsOf(tool).includes("network"),
    };
    const published = tool ? name : `${kind.slice(0, -1)}_${name}`.replace(/[^\w-]/g, "_");
    server.registerTool(
      published,
      { description, annotations, inputSchema: jsonSchema(currentDraft(parameters)) as never },
      ((args: Record<string, unknown>, ctx: ServerContext) =>
        withProgress(ctx, call(offered, args, threads, ctx))) as never,
    );
  }
  return server;
}

/** Clients give up on a call that is silent for a minute, and an agent's run is often longer. */
function withProgress<T>({ mcpReq }: ServerContext, work: Promise<T>): Promise<T> {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return work;
  let progress = 0;
  const report = () =>
    mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress: ++progress } });
  // A client that has gone is noticed by the call's signal.
  return work.finally(every(PROGRESS_MS, () => report().catch(() => {})));
}

/** A run that pauses asks the client's user. The client then calls again, with the answers and the thread. */
async function call(
  offered: Offered,
  args: Record<string, unknown>,
  threads: Threads,
  { mcpReq }: ServerContext,
): Promise<CallToolResult | InputRequiredResult> {
  const { kind } = offered;
  const state = mcpReq.requestState<string>();
  if (state === undefined) {
    const id = newMcpThread(offered);
    const input = kind === "tools" ? args : kind === "workflows" ? (args.input ?? {}) : args.task;
    return finish(id, await threads.start(id, { input }, offered));
  }

  const [id = "", asked] = state.split(" ");
  if (!isMcpThread(id) || (await threads.targetOf(id)) !== offered)
    throw invalidArgument("That requestState is not of this tool.");
  const { status, interrupts } = await threads.state(id);
  // Answers go by position, so those of a call that is sent twice must not meet the next questions.
  if (status === "paused" && asked !== (await digestOf(interrupts))) return ask(id, interrupts, threads);
  const prompts = interrupts.map(promptOf);
  const replies = prompts.map((prompt, index) => [
    prompt.interrupt.id,
    replyTo(prompt, mcpReq.inputResponses?.[`q${index}`] as Elicited),
  ]);
  // A question that the user skipped is answered with nothing, since the call cannot stay open.
  const skipped = prompts
    .filter(({ type }) => type === "question")
    .map(({ interrupt }) => [interrupt.id, null]);
  const answers = { ...Object.fromEntries(skipped), ...answersTo(prompts, Object.fromEntries(replies)) };
  if (Object.keys(answers).length < prompts.length) return failure("It stopped before it finished (denied).");
  return finish(id, await threads.resume(id, answers));

  async function finish(thread: string, run: { ended: Promise<RunEvent> }) {
    const unsubscribe = onAbort(mcpReq.signal, () => threads.abandon(thread));
    const end = await threads.showing(thread)(await run.ended.finally(unsubscribe));
    if (end.type === "error") throw new VictorError(end.code, end.message);
    const { result } = end as { result: Result };
    if (result.status === "paused" && !result.interrupts.length)
      return failure(
        `This is not finished. It waits for ${describeWaits(result.waits)} in thread ${thread}.`,
      );
    return result.status === "paused" ? ask(thread, result.interrupts, threads) : replyOf(offered, result);
  }
}

const failure = (text: string): CallToolResult => ({ content: [{ type: "text", text }], isError: true });

function replyOf({ kind }: Offered, { reason, problem = "", state, text, output }: Result): CallToolResult {
  if (reason) return failure(`It stopped before it finished (${reason}). ${problem}`.trim());
  const value = { tools: state?.output, workflows: state, agents: text, teams: output }[kind];
  return { content: contentOf(value ?? null), isError: false };
}

/** A user is not asked for an approval that they may not give. The thread then waits for someone who may. */
async function ask(thread: string, interrupts: readonly Interrupt[], { owner, permissions }: Threads) {
  try {
    for (const interrupt of interrupts.filter(isApproval))
      await permissions.check({ action: "approve", owner, thread, interrupt, answer: { approved: true } });
  } catch (error) {
    return failure(`This waits for an approval in thread ${thread}. ${(error as Error).message}`);
  }
  const questions = interrupts.map((interrupt, index) => [`q${index}`, questionOf(promptOf(interrupt))]);
  const requestState = `${thread} ${await digestOf(interrupts)}`;
  return inputRequired({ inputRequests: Object.fromEntries(questions), requestState });
}

function questionOf({ type, title, reason, details, choices = [] }: Prompt) {
  const lines =
    type === "approval"
      ? [title, reason, details]
      : [details, choices.length > 0 && `One of: ${choices.join(", ")}`, reason];
  const requestedSchema = type === "approval" ? form("approved", "boolean") : form("answer", "string");
  return inputRequired.elicit({ message: lines.filter(Boolean).join("\n"), requestedSchema });
}

function replyTo({ type, isGate }: Prompt, { action, content }: Elicited = {}): Reply | undefined {
  const given = action === "accept" ? content : undefined;
  if (type === "approval") return given?.approved === true;
  // A workflow would read an empty answer as its node's default, which may be yes.
  return !given && isGate ? false : (given?.answer as Reply | undefined);
}
