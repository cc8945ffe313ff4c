// Reads a file with the parser that runs it, and finds the place of each thing that the parser says.
import { messageOf } from "../../../src/core/errors.js";
import { parseTeam } from "../../../src/core/teams/index.js";
import { parseWorkflows } from "../../../src/core/workflows/index.js";
import { Source } from "../../../src/core/yaml/source.js";
import type { Kind } from "./kind.js";
import { type Outline, teamOutlines, workflowOutline } from "./outlines.js";

export interface Finding {
  /** Both count from 0. */
  line: number;
  column: number;
  message: string;
  isWarning: boolean;
}

const PLACED = /^Line (\d+), column (\d+): /;

/** `readFile` gives a file that `$ref` names. There are no outlines if the file has an error. */
export function check(kind: Kind, text: string, readFile: (path: string) => string) {
  const findings: Finding[] = [];
  const add = (isWarning: boolean) => (said: string) =>
    void findings.push({ ...placed(said, text), isWarning });
  let outlines: Outline[] | undefined;
  try {
    if (kind === "workflow") {
      const workflows = parseWorkflows(text, { readFile, env: process.env, onWarning: add(true) });
      outlines = Object.entries(workflows).map(([name, workflow]) => workflowOutline(name, workflow));
    } else {
      // It may well be set where the team runs.
      const [unset] = new Source(text, undefined, process.env).unset;
      if (unset) add(true)(`"${unset}" is not set in the editor, so the team is not checked.`);
      else outlines = teamOutlines(parseTeam(text, { env: process.env }));
    }
  } catch (error) {
    messageOf(error)
      .split(/\n(?=Line \d+, column )/)
      .forEach(add(false));
  }
  return { findings, outlines };
}

/** A message with no place goes to the first name that it quotes. */
function placed(said: string, text: string): Omit<Finding, "isWarning"> {
  const [start, line, column] = PLACED.exec(said) ?? [];
  if (start) return { line: Number(line) - 1, column: Number(column) - 1, message: said.slice(start.length) };
  const name = /"([^"]+)"/.exec(said)?.[1] ?? "formation";
  const lines = text.slice(0, Math.max(text.lastIndexOf(name), 0)).split(/\r\n?|\n/);
  return { line: lines.length - 1, column: lines.at(-1)?.length ?? 0, message: said };
}
