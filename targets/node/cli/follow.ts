// Follows a workflow or a team in the terminal.
import type { EventStream } from "../../../src/core/journal/event-stream.js";
import type { RunEvent } from "../../../src/core/journal/events.js";
import type { Answers } from "../../../src/core/journal/program.js";
import type { Outcome } from "../../../src/core/journal/turns.js";
import { driveRun } from "../../../src/core/view/drive.js";
import { ThreadFollower } from "../../../src/core/view/fold.js";
import type { ViewChange } from "../../../src/core/view/view.js";
import { askUser } from "./approvals.js";
import type { Flags } from "./flags.js";
import { note, oneLine, printJson, status, write } from "./terminal.js";
import { callLineOf } from "./transcript.js";

/** Shows a run, and resumes it for as long as its questions get answers. `command` is how the user would resume it. */
export function follow<Result extends Outcome>(
  first: EventStream<Result>,
  resumed: (answers: Answers) => EventStream<Result>,
  flags: Flags,
  command: string,
  isTeam = false,
): Promise<Result> {
  const follower = new ThreadFollower();
  return driveRun(first, {
    resume: resumed,
    ask: (prompts) => askUser(prompts, flags),
    onEvent(event) {
      if (flags.json) printJson(event);
      else {
        for (const change of follower.push(event)) showChange(change);
        show(event, !isTeam && !event.parentRunId);
      }
      if (
        event.type === "error" &&
        !/^(invalid_argument|workflow_limit|tool_failed|team_failed)$/.test(event.code)
      )
        note(`To try again from here, run:\n  ${command}`, "yellow");
    },
  });
}

function showChange(change: ViewChange): void {
  const line = callLineOf(change);
  if (line) note(...line);
  if (change.type === "text" && process.stderr.isTTY) write(process.stderr, change.text, "dim");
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
    case "retry":
      note(`${event.message} Trying again.`, "yellow");
      break;
    case "custom":
      note(`  ${oneLine(JSON.stringify(event.data), 200)}`, "dim");
  }
}
