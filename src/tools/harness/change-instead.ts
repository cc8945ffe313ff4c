import { writeCalls } from "../../adapters/providers/local/constrained-calls.js";
import { spacedJson } from "../../adapters/providers/text/spaced-json.js";
import type { Middleware, TurnContext } from "../../core/agent/middleware.js";
import type { JsonObject } from "../../core/json.js";
import { callsOf, type ToolCallPart } from "../../core/ports/message.js";
import { intentOf, namesAFile, onlyAdds } from "./intent.js";
import { secondTry } from "./second-try.js";
import { argumentsOf, isIdle, type PastCall, turnSoFar, WRITING } from "./turn-so-far.js";

/**
 * When a file was to be changed, and the model talks, reads again or writes an edit that cannot be right,
 * has it write the call under a schema, in which the text to replace is one of the file's lines. Once a
 * change was tried, or declined, the model is left to itself.
 */
export function changeInstead(): Middleware {
  return secondTry((reply, turn) => {
    const { request, steps } = turnSoFar(turn);
    const past = steps.flat();
    const hasTried = past.some(
      (made) => (WRITING.includes(made.name) || made.name === "shell") && !editedNothing(made),
    );
    if (intentOf(request) !== "change" || !namesAFile(request) || hasTried) return undefined;

    const read = past.findLast(({ name, result }) => name === "read_file" && !result.isError);
    const isAstray = (call: ToolCallPart) =>
      isIdle(call, past, turn) ||
      (read ? spoils(call, read, request, turn) : call.name === "edit_file" && past.some(editedNothing));
    const spec = turn.tools.find(({ name }) => name === (read ? "edit_file" : "write_file"));
    if (!spec || !callsOf(reply.parts).every(isAstray)) return undefined;
    return async (sent, call) => {
      const { calls, usage } = await writeCalls(turn.model, sent, call, [
        read ? { ...spec, parameters: lineEditOf(read) } : spec,
      ]);
      return {
        parts: read && onlyAdds(request) ? calls.map((edit) => asAddition(edit, read, turn)) : calls,
        usage,
      };
    };
  });
}

/** An edit to a file that is not there was meant to create it. */
function editedNothing({ name, result }: PastCall): boolean {
  return name === "edit_file" && result.isError && result.text.includes("does not exist");
}

function linesOf({ result }: PastCall): string[] {
  return [...new Set(result.text.split("\n").filter((line) => line.trim()))];
}

function lineEditOf(read: PastCall): JsonObject {
  const properties = {
    path: { const: read.args.path },
    old_text: { enum: linesOf(read) },
    new_text: { type: "string" },
  };
  return { type: "object", properties, required: Object.keys(properties) };
}

/** Whether a call would fail on the file that was read or, when the request only adds, lose or double some of it. */
function spoils(call: ToolCallPart, read: PastCall, request: string, turn: TurnContext): boolean {
  const { text } = read.result;
  const { path, content, old_text = text, new_text = content } = argumentsOf(call, turn.tools);
  const [before, after] = [`${old_text}`, `${new_text}`];
  if (!WRITING.includes(call.name) || path !== read.args.path) return false;
  const doubles = linesOf(read).some((line) => !before.includes(line) && after.split("\n").includes(line));
  return !text.includes(before) || (onlyAdds(request) && (!after.includes(before) || doubles));
}

/** The edit's new lines go after the last old line that it names, and nothing else changes. */
function asAddition(edit: ToolCallPart, read: PastCall, turn: TurnContext): ToolCallPart {
  const { path, old_text, new_text } = argumentsOf(edit, turn.tools);
  const [old, written] = [new Set(linesOf(read)), `${new_text}`.split("\n")];
  const added = written.filter((line) => line.trim() && !old.has(line));
  // A line that was made longer is an addition as it is.
  if (added.some((line) => line.includes(`${old_text}`))) return edit;
  const anchor = written.findLast((line) => old.has(line)) ?? old_text;
  return {
    ...edit,
    arguments: spacedJson({ path, old_text: anchor, new_text: [anchor, ...added].join("\n") }),
  };
}
