// Types only: they let a stream's events narrow by the name of a tool.
import type { ToolCallEvent, ToolResultEvent } from "../journal/events.js";
import type { AsJson, Json } from "../json.js";

/** What `tool()` remembers for an agent's events: the name, and the arguments as a model writes them. */
export interface ToolTypes<Name extends string, Args> {
  readonly name: Name;
  /** It exists only as a type. */
  readonly "~args"?: Args;
}

type EventsOf<T> = T extends ToolTypes<infer Name, infer Args> & { execute(...args: never): infer Output }
  ? string extends Name
    ? ToolCallEvent | ToolResultEvent
    : ToolCallEvent<Name, AsJson<Args>> | ToolResultEvent<Name, AsJson<Awaited<Output>>, false>
  : ToolCallEvent | ToolResultEvent;

/**
 * Subagents and middleware bring tools of other names, and no type can say "any name but these". So such an
 * event fits every name, and its value is `never`, which leaves the type of a known tool's value as it is.
 */
type OtherEvents =
  ToolCallEvent<string, never> | ToolResultEvent<string, never, false> | ToolResultEvent<string, Json, true>;

/** The `tool_call` and `tool_result` events of an agent with these tools. Compare `name` to get that tool's types. */
export type ToolEvents<Tools extends readonly unknown[]> = [Tools[number]] extends [never]
  ? ToolCallEvent | ToolResultEvent
  : EventsOf<Tools[number]> | OtherEvents;
