import {
  type CallToolResult,
  createMcpHandler,
  type InputRequiredResult,
  inputRequired,
  McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { jsonSchema } from "../../core/agent/json-schema.js";
import { resultText } from "../../core/agent/session.js";
import { effectsOf, onlyReads } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import type { RunEvent } from "../../core/journal/events.js";
import type { Interrupt, Outcome } from "../../core/journal/turns.js";
import { ulid } from "../../core/ulid.js";
import { type Caller, Catalog, type Offer, type Offered, prefixOf } from "../catalog.js";

const TASK = { type: "object", properties: { task: { type: "string" } }, required: ["task"] };
const STATE = { type: "object", properties: { input: { type: "object" } } };
const form = (field: string, type: "boolean" | "string") => ({
  type: "object" as const,
  properties: { [field]: { type: type as "string" } },
  required: [field],
});

type Result = Outcome & { text?: string; output?: string; problem?: string; state?: { output?: unknown } };
type Reply = { action?: string; content?: { approved?: unknown; answer?: unknown } };

/** Makes servers of the official SDK, as its `serveStdio` wants. Each agent, workflow and team is one more tool. */
export function mcpServer(offer: Offer): () => McpServer {
  const catalog = new Catalog(offer);
  return () => serverOf(catalog, {});
}

/** For the `mcp` option of `createApp`. It checks neither Host, Origin nor token, which that app does. */
export function mcpHandler(offer: Offer): (request: Request, caller: Caller) => Promise<Response> {
  const catalog = new Catalog(offer);
  let handler: ReturnType<typeof createMcpHandler> | undefined;
  return (request, caller) => {
    handler ??= createMcpHandler(({ authInfo }) => serverOf(catalog, authInfo?.extra?.caller as Caller));
    return handler.fetch(request, { authInfo: { token: "", clientId: "", scopes: [], extra: { caller } } });
  };
}

function serverOf(catalog: Catalog, caller: Caller): McpServer {
  const server = new McpServer({ name: "victor-edge", version: "1" });
  for (const offered of catalog.all) {
    const { kind, name, description, tool, parameters = kind === "workflows" ? STATE : TASK } = offered;
    const annotations = tool && {
      readOnlyHint: onlyReads(tool),
      openWorldHint: effectsOf(tool).includes("network"),
    };
    const published = tool ? name : `${kind.slice(0, -1)}_${name}`.replace(/[^\w-]/g, "_");
    server.registerTool(
      published,
      { description, annotations, inputSchema: jsonSchema(parameters) as never },
      ((args: Record<string, unknown>, ctx: ServerContext) => call(offered, args, caller, ctx)) as never,
    );
  }
  return server;
}

/** A run that pauses asks the client's user. The client then calls again, with the answers and the thread. */
async function call(
  { kind, name, runnable }: Offered,
  args: Record<string, unknown>,
  caller: Caller,
  { mcpReq }: ServerContext,
): Promise<CallToolResult | InputRequiredResult> {
  const start = `mcp-${kind}-${encodeURIComponent(name)}-`;
  const paused = mcpReq.requestState<string>();
  if (paused !== undefined && !paused.startsWith(start))
    throw invalidArgument("That requestState is not of this tool.");
  const id = paused ?? start + ulid();
  const thread = prefixOf(caller) + id;
  const live = { signal: mcpReq.signal, context: caller.context };

  let events: AsyncIterable<RunEvent>;
  if (paused) {
    const { interrupts } = (await runnable.state(thread)) as Outcome;
    const answers = interrupts.map((interrupt, index) => [
      interrupt.id,
      answerOf(interrupt, mcpReq.inputResponses?.[`q${index}`] as Reply),
    ]);
    events = runnable.resumeStream(thread, Object.fromEntries(answers), live);
  } else {
    const input = kind === "tools" ? args : kind === "workflows" ? (args.input ?? {}) : args.task;
    events = runnable.stream(input as never, { ...live, thread, metadata: caller.metadata });
  }

  let result!: Result;
  for await (const event of events) if (event.type === "stream_end") result = event.result as Result;
  const { status, reason, problem = "", interrupts, state } = result;
  if (status === "paused") {
    const questions = interrupts.map((interrupt, index) => [`q${index}`, questionOf(interrupt)]);
    return inputRequired({ inputRequests: Object.fromEntries(questions), requestState: id });
  }
  const output = { tools: state?.output, workflows: state, agents: result.text, teams: result.output }[kind];
  const text = reason
    ? `It stopped before it finished (${reason}). ${problem}`.trim()
    : resultText(output ?? null);
  return { content: [{ type: "text", text }], isError: !!reason };
}

function questionOf({ kind, value }: Interrupt) {
  const {
    tool = "this",
    reason,
    preview,
    args,
    prompt,
  } = (value ?? {}) as Record<string, string | undefined>;
  if (!kind)
    return inputRequired.elicit({
      message: prompt ?? resultText(value),
      requestedSchema: form("answer", "string"),
    });
  const message = [`Allow ${tool}?`, reason, preview ?? JSON.stringify(args)].filter(Boolean).join("\n");
  return inputRequired.elicit({ message, requestedSchema: form("approved", "boolean") });
}

function answerOf({ kind }: Interrupt, { action, content }: Reply = {}): unknown {
  const given = action === "accept" ? content : undefined;
  return kind ? { approved: given?.approved === true } : (given?.answer ?? null);
}
