import {
  type Attributes,
  context,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import type { Middleware, TurnContext } from "../../core/agent/middleware.js";
import { VictorError } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import { journalOf } from "../../core/journal/access.js";
import { Halt, Pause } from "../../core/journal/scope.js";
import { checkChoice, checkOptions } from "../../core/options.js";
import { callsOf, type Part } from "../../core/ports/message.js";
import type { Usage } from "../../core/ports/model.js";

/** Says where `telemetry()` sends its spans, and what they hold. */
export interface TelemetryOptions {
  /** The OpenTelemetry tracer that makes the spans. The default comes from the global provider. */
  tracer?: Tracer;
  /** Names the agent in its spans. */
  name?: string;
  /**
   * Also records prompts, replies, arguments and results, except on a local-only thread. The default is
   * false.
   */
  captureContent?: boolean;
}

/** Our names for the providers that the conventions spell otherwise. */
const PROVIDERS: Record<string, string> = {
  azure: "azure.ai.openai",
  bedrock: "aws.bedrock",
  google: "gcp.gemini",
  vertex: "gcp.vertex_ai",
  mistral: "mistral_ai",
  xai: "x_ai",
};

/**
 * Middleware that makes an OpenTelemetry span for each run, model call and tool call, of subagents too. The
 * spans follow the GenAI conventions.
 */
export function telemetry(options: TelemetryOptions = {}): Middleware {
  checkOptions("telemetry()", options, ["tracer", "name", "captureContent"]);
  const { tracer = trace.getTracer("victor-edge"), name, captureContent } = options;
  // The text "false", as a variable would give it, must not record prompts.
  checkChoice("captureContent", captureContent, [true, false]);

  async function traced<T>(
    turn: TurnContext,
    operation: string,
    subject: string | undefined,
    attributes: Attributes,
    work: (span: Span) => Promise<T>,
  ): Promise<T> {
    // A span's parent is found by its place in the thread, since not every runtime carries a context across `await`.
    const spans = getOrCreate(turn.locals, self, () => new Map()) as Map<string, Span>;
    const own = journalOf(turn).path;
    let place = own;
    while (place && !spans.has(place)) place = place.slice(0, place.lastIndexOf("/"));
    const outer = spans.get(place);
    const parent = outer ? trace.setSpan(context.active(), outer) : context.active();
    const kind = operation === "chat" ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const all = { "gen_ai.operation.name": operation, "gen_ai.conversation.id": turn.thread, ...attributes };
    const span = tracer.startSpan(
      subject ? `${operation} ${subject}` : operation,
      { kind, attributes: all },
      parent,
    );
    spans.set(own, span);
    try {
      return await context.with(trace.setSpan(parent, span), () => work(span));
    } catch (error) {
      if (error instanceof Pause) span.setAttribute("victor.status", "paused");
      else if (error instanceof Halt || turn.signal.aborted)
        stopped(span, error instanceof Halt ? error.reason : "aborted");
      // Only the code, since a message can quote content.
      else failed(span, error instanceof VictorError ? error.code : "_OTHER");
      throw error;
    } finally {
      span.end();
      spans.delete(own);
    }
  }

  function capture(span: Span, turn: TurnContext, content: () => Record<string, unknown>): void {
    if (!captureContent || turn.isLocalOnly()) return;
    for (const [key, value] of Object.entries(content()))
      if (value !== undefined) span.setAttribute(key, JSON.stringify(value));
  }

  const modelOf = ({ model }: TurnContext) => ({
    "gen_ai.provider.name": PROVIDERS[model.provider] ?? model.provider,
    "gen_ai.request.model": model.id,
  });

  const self: Middleware = {
    inherit: true,
    run(turn, next) {
      const own = turn.path ? turn.member : name;
      return traced(
        turn,
        "invoke_agent",
        own,
        { ...modelOf(turn), "gen_ai.agent.name": own },
        async (span) => {
          const reason = await next().finally(() => span.setAttributes(usageOf(turn.usage())));
          if (reason) stopped(span, reason);
          return reason;
        },
      );
    },

    model(request, turn, next) {
      const { temperature, maxOutputTokens, system, messages } = request;
      const attributes = {
        ...modelOf(turn),
        "gen_ai.request.temperature": temperature,
        "gen_ai.request.top_p": request.topP,
        "gen_ai.request.top_k": request.topK,
        "gen_ai.request.seed": request.seed,
        "gen_ai.request.presence_penalty": request.presencePenalty,
        "gen_ai.request.frequency_penalty": request.frequencyPenalty,
        "gen_ai.request.max_tokens": maxOutputTokens,
      };
      return traced(turn, "chat", turn.model.id, attributes, async (span) => {
        const reply = await next(request);
        const finish_reason = callsOf(reply.parts).length
          ? "tool_call"
          : reply.finish === "denied"
            ? "content_filter"
            : reply.finish;
        span.setAttributes({
          ...usageOf(reply.usage),
          "gen_ai.response.finish_reasons": [finish_reason],
          "gen_ai.response.model": reply.model?.replace(/^[^:]*:/, ""),
        });
        capture(span, turn, () => ({
          "gen_ai.system_instructions": system && [{ type: "text", content: system }],
          "gen_ai.input.messages": messages.map(({ role, parts }) => ({ role, parts: parts.map(partOf) })),
          "gen_ai.output.messages": [{ role: "assistant", parts: reply.parts.map(partOf), finish_reason }],
        }));
        return reply;
      });
    },

    tool(call, turn, next) {
      const attributes = {
        "gen_ai.tool.name": call.tool.name,
        "gen_ai.tool.call.id": call.id,
        "gen_ai.tool.type": "function",
      };
      return traced(turn, "execute_tool", call.tool.name, attributes, async (span) => {
        const outcome = await next(call);
        if (outcome.isError) failed(span, "tool_error");
        if (!call.tool.localOnly)
          capture(span, turn, () => ({
            "gen_ai.tool.call.arguments": call.args,
            "gen_ai.tool.call.result": outcome.output,
          }));
        return outcome;
      });
    },
  };
  return self;
}

const failed = (span: Span, type: string) =>
  span.setAttribute("error.type", type).setStatus({ code: SpanStatusCode.ERROR });
const stopped = (span: Span, reason: string) =>
  span.setAttributes({ "victor.status": "stopped", "victor.reason": reason });

function usageOf({ inputTokens, outputTokens, cachedTokens, cost }: Usage): Attributes {
  return {
    "gen_ai.usage.input_tokens": inputTokens,
    "gen_ai.usage.output_tokens": outputTokens,
    "gen_ai.usage.cache_read.input_tokens": cachedTokens,
    "victor.cost": cost,
  };
}

function partOf(part: Part): object {
  if (part.type === "text" || part.type === "thinking")
    return { type: part.type === "text" ? "text" : "reasoning", content: part.text };
  if (part.type === "tool_call")
    return { type: "tool_call", id: part.id, name: part.name, arguments: part.arguments };
  if (part.type === "tool_result") return { type: "tool_call_response", id: part.id, response: part.text };
  return { type: part.type, mime_type: part.mediaType };
}
