import * as acp from "@agentclientprotocol/sdk";
import type { Agent, AgentResult } from "../../core/agent/agent.js";
import { replay } from "../../core/agent/replay.js";
import { resultText } from "../../core/agent/session.js";
import { untilAborted, withAbort } from "../../core/async.js";
import { messageOf } from "../../core/errors.js";
import type { EventStream } from "../../core/journal/event-stream.js";
import { readEntries } from "../../core/journal/lease.js";
import type { Approval, ApprovalRequest, Interrupt } from "../../core/journal/turns.js";
import { ulid } from "../../core/ulid.js";
import { inputOf, updateOf } from "./updates.js";

const STOP_REASONS: Record<string, acp.StopReason> = {
  aborted: "cancelled",
  length: "max_tokens",
  denied: "refusal",
};
const CHOICES: acp.PermissionOption[] = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "reject", name: "Reject", kind: "reject_once" },
];

/** Makes the agent for an editor's folder, with the MCP servers that the editor has. */
export type OpenAgent = (folder: string, servers: readonly acp.McpServer[]) => Promise<Agent>;

/** The Agent Client Protocol, in which a session is a thread. */
export function acpAgent(open: OpenAgent, version: string) {
  const sessions = new Map<string, { agent: Agent; turn?: AbortController }>();
  const { initialize, session } = acp.methods.agent;

  /** The SDK would report any other error as "Internal error", and no more. */
  const worded = <T>(work: Promise<T>) =>
    work.catch((error) => Promise.reject(new acp.RequestError(-32603, messageOf(error))));

  return acp
    .agent({ name: "victor" })
    .onRequest(initialize, () => ({
      protocolVersion: acp.PROTOCOL_VERSION,
      agentInfo: { name: "victor", version },
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { image: true, embeddedContext: true },
        mcpCapabilities: { http: true },
      },
    }))
    .onRequest(session.new, async ({ params }) => {
      const sessionId = ulid();
      sessions.set(sessionId, { agent: await worded(open(params.cwd, params.mcpServers)) });
      return { sessionId };
    })
    .onRequest(session.load, async ({ params: { sessionId, cwd, mcpServers = [] }, client }) => {
      const agent = await worded(open(cwd, mcpServers));
      const entries = await readEntries(agent.store, sessionId);
      if (!entries.length) throw acp.RequestError.resourceNotFound(sessionId);
      sessions.set(sessionId, { agent });
      for (const event of replay(entries)) {
        const update = updateOf(event, agent);
        if (update) await client.notify("session/update", { sessionId, update });
      }
      return {};
    })
    .onNotification(session.cancel, ({ params }) => sessions.get(params.sessionId)?.turn?.abort())
    .onRequest(session.prompt, ({ params: { sessionId, prompt }, client, signal }) => {
      const known = sessions.get(sessionId);
      if (!known) throw acp.RequestError.resourceNotFound(sessionId);
      return worded(
        withAbort([signal], (turn) => {
          known.turn = turn;
          const first = known.agent.stream(inputOf(prompt), {
            thread: sessionId,
            signal: turn.signal,
            ifPaused: "decline",
          });
          return takeTurn(known.agent, first, sessionId, client, turn.signal);
        }),
      );
    });
}

async function takeTurn(
  agent: Agent,
  first: EventStream<AgentResult>,
  sessionId: string,
  client: acp.AgentContext,
  signal: AbortSignal,
): Promise<acp.PromptResponse> {
  const announced = new Set<string>();
  const approved = new Set<string>();
  for (let stream = first; ; ) {
    let result!: AgentResult;
    for await (const event of stream) {
      if (event.type === "stream_end") result = event.result;
      const isRepeat = event.type === "tool_call" && announced.has(event.id);
      let update = event.parentRunId || isRepeat ? undefined : updateOf(event, agent);
      // A resume takes up each call again when its time has come.
      if (isRepeat && approved.delete(event.id))
        update = { sessionUpdate: "tool_call_update", toolCallId: event.id, status: "in_progress" };
      if (update?.sessionUpdate === "tool_call") announced.add(update.toolCallId);
      if (update) await client.notify("session/update", { sessionId, update });
    }
    if (result.status !== "paused")
      return {
        stopReason: result.reason ? (STOP_REASONS[result.reason] ?? "max_turn_requests") : "end_turn",
      };

    const answers: Record<string, Approval> = {};
    for (const interrupt of result.interrupts) {
      const toolCall = callOf(interrupt);
      const asking = client.request("session/request_permission", {
        sessionId,
        toolCall,
        options: CHOICES,
      });
      const { outcome } = await untilAborted(asking, signal).catch((error) =>
        signal.aborted ? { outcome: undefined } : Promise.reject(error),
      );
      if (outcome?.outcome !== "selected") return { stopReason: "cancelled" };
      answers[interrupt.id] = { approved: outcome.optionId === "allow" };
      if (outcome.optionId === "allow") approved.add(toolCall.toolCallId);
    }
    stream = agent.resumeStream(sessionId, answers, { signal });
  }
}

function callOf({ id, value }: Interrupt): acp.ToolCallUpdate {
  const {
    callId = id,
    tool = "Go on",
    args,
    reason,
    preview = resultText(args ?? value),
  } = (value ?? {}) as Partial<ApprovalRequest>;
  // An editor reads this as Markdown, and no line of the preview may end the fence.
  const fence = "`".repeat(
    (preview.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1,
  );
  const text = `${reason ? `${reason}\n` : ""}${fence}${preview.startsWith("--- ") ? "diff" : ""}\n${preview}\n${fence}`;
  return {
    toolCallId: callId,
    title: tool,
    // Also for a call that was announced as running, until a policy asked about it.
    status: "pending",
    rawInput: args,
    content: [{ type: "content", content: { type: "text", text } }],
  };
}
