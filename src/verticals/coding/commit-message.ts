import * as v from "valibot";
import type { RunContext } from "../../index.js";
import { ask } from "../shared/ask.js";
import { packed, partSizeOf } from "../shared/parts.js";
import type { Kit } from "../vertical.js";
import type { Changes } from "./changes.js";

const upTo = (chars: number) => v.pipe(v.string(), v.maxLength(chars));
const SUMMARY = v.object({ summary: upTo(200) });
/** A typed answer, so that a model's greeting or code fence never becomes part of the history. */
const MESSAGE = v.object({ subject: v.pipe(upTo(100), v.minLength(1)), body: v.optional(upTo(1000)) });

/** A message for all of the changes. If they do not fit in one request, it is written from a summary of each part. */
export async function commitMessage(kit: Kit, { sections, unseen }: Changes, ctx: RunContext) {
  const size = await partSizeOf(kit.model, ctx);
  const others = unseen.length ? [{ title: "Also changed", text: unseen.join("\n") }] : [];
  let parts = packed([...sections, ...others], size);
  for (let round = 0; parts.length > 1; round++) {
    const summaries: string[] = [];
    for (const [index, { text }] of parts.entries()) {
      const prompt = `${text}\nSay in one sentence what these changes do.`;
      summaries.push((await ask(kit, prompt, SUMMARY, ctx, `summary ${round} ${index}`)).summary);
      ctx.emit({ done: index + 1, total: parts.length });
    }
    const fewer = packed([{ title: "Changes", text: summaries.join("\n") }], size);
    if (fewer.length >= parts.length) throw new Error("The change is too large for this model's window.");
    parts = fewer;
  }
  const prompt = `${parts[0]?.text}\nWrite a commit message for this. In the subject, say in a few words what changed, starting with a verb such as Add or Fix. In the body, say why, if that is not plain.`;
  const { subject, body = "" } = await ask(kit, prompt, MESSAGE, ctx, "message");
  return `${subject.replace(/\s+/g, " ").trim()}\n\n${body.trim()}`.trim();
}
