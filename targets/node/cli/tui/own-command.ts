import { Excerpt } from "../../../../src/tools/excerpt.js";
import { localShell } from "../../shell.js";

const SENT_CHARS = 8000;

/** The user's own commands need no approval and no sandbox. Like the agent's, they inherit no keys. */
export const usersShell = () => localShell(".");

/** Runs a command that the user typed, and shows each line as it comes. Returns what to tell the model of it. */
export async function runOwnCommand(
  line: string,
  signal: AbortSignal | undefined,
  show: (line: string) => void,
) {
  const output = new Excerpt(SENT_CHARS);
  let unfinished = "";
  const onOutput = (text: string) => {
    output.add(text);
    const lines = (unfinished + text).split(/\r?\n/);
    unfinished = lines.pop() as string;
    if (unfinished.length > SENT_CHARS) [lines[lines.length], unfinished] = [unfinished, ""];
    if (lines.length) show(lines.join("\n"));
  };
  const { exitCode } = await usersShell()
    .run(line, { signal, onOutput, maxOutputChars: 1000 })
    .finally(() => unfinished && show(unfinished));
  if (exitCode) show(`Exit code ${exitCode}.`);
  return `\n\n[Before this message I ran: ${line}\nIts exit code was ${exitCode}, and it printed:]\n${output}`;
}
