// A client's own tools, and its `tool_choice`.
// https://platform.openai.com/docs/api-reference/chat/create#chat-create-tool_choice
import { jsonSchema } from "../../core/agent/json-schema.js";
import type { Middleware } from "../../core/agent/middleware.js";
import { tool } from "../../core/agent/tool.js";
import { digestOf } from "../../core/digest.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import type { Interrupt } from "../../core/journal/turns.js";
import type { Completion } from "./openai-request.js";

const MAX_REMINDERS = 2;

type ClientCall = { clientCall: { name: string; arguments: string } };
type Definition = NonNullable<Completion["tools"]>[number]["function"];

/** What a request's `tool_choice` comes to. */
export interface Choice {
  /** The only tools that may be called. Without it, all may. */
  allowed?: readonly string[];
  /** The response must call one of these. */
  required?: readonly string[];
}

/** A call of it pauses the run, until the client sends its result. */
export function clientTool({ name, description = "", parameters = { type: "object" } }: Definition) {
  return tool({
    name,
    description,
    // The client checks the arguments. A pattern of its choice must not run here.
    input: jsonSchema(parameters, jsonSchema({})),
    effects: ["read"],
    execute: (args, ctx) => ctx.interrupt({ clientCall: { name, arguments: JSON.stringify(args) } }),
  });
}

export async function clientCallsIn(thread: string, interrupts: readonly Interrupt[]) {
  const asked = interrupts.filter(
    ({ kind, value }) => !kind && (value as Partial<ClientCall> | null)?.clientCall,
  );
  return Promise.all(
    asked.map(async ({ id, value }) => ({
      interrupt: id,
      call: {
        id: `call_${(await digestOf([thread, id])).replace(/\W/g, "")}`,
        type: "function",
        function: (value as ClientCall).clientCall,
      },
    })),
  );
}

export function choiceOf({ tool_choice: choice, tools }: Completion): Choice {
  if (!choice || choice === "auto") return {};
  if (choice === "none") return { allowed: [] };
  const offered = (tools ?? []).map((given) => given.function.name);
  const named =
    choice === "required" ? undefined : choice.type === "function" ? [choice] : choice.allowed_tools.tools;
  const allowed = named?.map((given) => given.function.name);
  const unknown = allowed?.find((name) => !offered.includes(name));
  if (unknown !== undefined) throw invalidArgument(`At "tool_choice": "tools" has no function "${unknown}".`);
  if (choice !== "required" && choice.type === "allowed_tools" && choice.allowed_tools.mode === "auto")
    return { allowed };
  const required = allowed ?? offered;
  if (!required.length)
    throw invalidArgument('At "tool_choice": a call is required, but there are no tools.');
  return { allowed, required };
}

/** Holds the replies of one request to its choice, on any model. `withdrawn` are tools that the client no longer offers. */
export function keepingTo({ allowed, required }: Choice, withdrawn: readonly string[]): Middleware {
  const mayCall = (name: string) => !withdrawn.includes(name) && (allowed?.includes(name) ?? true);
  // The calls of an earlier request's reply were made under that request's choice.
  let hasAsked = false;
  const limiting: Middleware = {
    model(request, _, next) {
      hasAsked = true;
      const tools = request.tools.filter(({ name }) => mayCall(name));
      // A schema for the reply would rule out the call.
      return next({ ...request, tools, output: required ? undefined : request.output });
    },
    async tool(call, _, next) {
      if (!hasAsked || mayCall(call.tool.name)) return next(call);
      return { output: `The tool "${call.tool.name}" may not be called now.`, isError: true };
    },
  };
  if (!required) return limiting;

  const wanted = required.length > 1 ? `one of the tools ${required.join(", ")}` : `the tool ${required[0]}`;
  let reminders = 0;
  return {
    ...limiting,
    plan: () => (hasAsked ? undefined : `Call ${wanted} before you answer.`),
    evaluate({ messages }) {
      if (messages.at(-1)?.role !== "assistant") return;
      if (reminders++ < MAX_REMINDERS) return `That was no call. Call ${wanted} now.`;
      throw new VictorError(
        "invalid_output",
        `The model did not call ${wanted}, as tool_choice requires. Try a larger model.`,
      );
    },
  };
}

/** Ends a run once it has stored the results of these tools, so that new input can follow them. */
export function onlyStoring(names: readonly string[]): Middleware {
  return {
    tool: (call, turn, next) => (names.includes(call.tool.name) ? next(call) : turn.stop("aborted")),
    plan: (turn) => turn.stop("aborted"),
  };
}
