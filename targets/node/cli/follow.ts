// Follows a workflow or a team in the terminal.
import type { EventStream } from "../../../src/core/journal/event-stream.js";
import type { RunEvent } from "../../../src/core/journal/events.js";
import type { Answers } from "../../../src/core/journal/program.js";
import type { Interrupt, Outcome } from "../../../src/core/journal/turns.js";
import { needsConsent } from "./approvals.js";
import type { Flags } from "./flags.js";
import { note, oneLine, printJson, status, write } from "./terminal.js";
import { describeCall, describeResult } from "./transcript.js";
import { askPerson } from "./workflow/questions.js";

/** Shows a run, and resumes it for as long as its questions get answers. `command` is how the user would resume it. */
export async function follow<Result extends Outcome>(
  first: EventStream<Result>,
  resumed: (answers: Answers) => EventStream<Result>,
  flags: Flags,
  command: string,
  isTeam = false,
): Promise<Result> {
  for (let stream = first; ; ) {
    let result!: Result;
    for await (const event of stream) {
      if (flags.json) printJson(event);
      else show(event, !isTeam && !event.parentRunId);
      if (event.type === "stream_end") result = event.result;
      if (
        event.type === "error" &&
        !/^(invalid_argument|workflow_limit|tool_failed|team_failed)$/.test(event.code)
      )
        note(`To try again from here, run:\n  ${command}`, "yellow");
    }
    const answers = await askPerson(result.interrupts, flags);
    if (!Object.keys(answers).length) return result;
    stream = resumed(answers);
  }
}

export function pausedNote(interrupts: readonly Interrupt[], command: string): void {
  note(
    `Paused. To go on, run:\n  ${command} ${interrupts.some(needsConsent) ? "--approve" : "--answer ANSWER"}`,
    "yellow",
  );
}

function show(event: RunEvent, showsNodes: boolean): void {
  if (event.type.startsWith("node_") && !showsNodes) return;
  switch (event.type) {
    case "member_start":
      note(`${event.member}…`, "dim");
      break;
    case "member_end":
      note(
        event.error ? `✗ ${event.member}: ${oneLine(event.error.message, 200)}` : `✓ ${event.member}`,
        event.error ? "red" : "green",
      );
      break;
    case "throttle":
      note(`${event.member} waits for its model.`, "dim");
      break;
    case "node_start":
      if (!status(`${event.node}…`)) note(`${event.node}…`, "dim");
      break;
    case "node_end":
      note(`✓ ${event.node}`, "green");
      break;
    case "content":
      if (process.stderr.isTTY) write(process.stderr, event.text, "dim");
      break;
    case "tool_call":
      note(describeCall(event.name, event.args), "cyan");
      break;
    case "tool_result":
      note(describeResult(event.name, event.output, event.isError), event.isError ? "red" : "dim");
      break;
    case "retry":
      note(`${event.message} Trying again.`, "yellow");
      break;
    case "custom":
      note(`  ${oneLine(JSON.stringify(event.data), 200)}`, "dim");
  }
}
