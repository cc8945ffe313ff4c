// Prints the notes of a folder as typed JSON. Run it again after a kill, and it asks only about the rest.
import { createHash } from "node:crypto";
import { Agent, VictorError } from "victor-edge";
import { localFiles, openStore } from "victor-edge/deno";
import { llamacpp } from "victor-edge/providers";
import * as z from "zod";

const Triage = z.object({
  summary: z.string(),
  kind: z.enum(["bug", "idea", "question"]),
  urgent: z.boolean(),
});

/** Failures that are about one note. Any other, such as a server that is down, ends the script. */
const ONE_NOTE = ["context_overflow", "invalid_output", "empty_reply"];

const [folder = "notes", baseURL = "http://127.0.0.1:8080"] = Deno.args;
const files = localFiles(folder);
const agent = new Agent({
  model: llamacpp("any", { baseURL }),
  system: "Triage the note: sum it up in a few words, give its kind, and say whether it is urgent.",
  store: await openStore("triage.db", { engine: "builtin" }),
  temperature: 0,
  maxOutputTokens: 200,
});

async function triage(file: string): Promise<z.infer<typeof Triage> | { error: string }> {
  const text = new TextDecoder()
    .decode(await files.read(file))
    .replace(/\r\n?/g, "\n")
    .trim();
  if (!text) return { error: "The note is empty." };
  if (/[\0\uFFFD]/.test(text)) return { error: "The note is not UTF-8 text. Save it as UTF-8." };

  // The text names the thread, so an edited note is triaged afresh. With a key that the thread has seen,
  // `run` returns the stored result or finishes the run, and `takeover` need not wait for a dead run's lease.
  const thread = createHash("sha256").update(text).digest("hex");
  try {
    const { output, reason } = await agent.run(text, {
      thread,
      key: "triage",
      takeover: true,
      output: Triage,
    });
    return output ?? { error: `The model stopped: ${reason}.` };
  } catch (error) {
    if (error instanceof VictorError && ONE_NOTE.includes(error.code)) return { error: error.message };
    throw error;
  }
}

const notes = (await files.list(".")).filter(
  ({ kind, name }) => kind === "file" && /\.(md|txt)$/i.test(name),
);
const results = [];
for (const [index, { name }] of notes.entries()) {
  console.error(`${index + 1}/${notes.length} ${JSON.stringify(name)}`);
  results.push({ file: name, ...(await triage(name)) });
}
await agent.store.close();

console.log(JSON.stringify(results, null, 2));
if (results.some((result) => "error" in result)) Deno.exitCode = 1;
