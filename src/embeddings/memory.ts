import * as v from "valibot";
import type { Middleware } from "../core/agent/middleware.js";
import { tool } from "../core/agent/tool.js";
import type { MaybePromise } from "../core/async.js";
import { checkCounts, invalidArgument } from "../core/errors.js";
import type { RunContext } from "../core/journal/context.js";
import { checkChoice, checkOptions } from "../core/options.js";
import { textOf } from "../core/ports/message.js";
import { lineOfNote, RECALLED_HEADING, RECORDED_NOTES } from "../core/recalled.js";
import { Memories, type Whose } from "./memories.js";
import type { SearchIndex } from "./search/search-index.js";

/** Longer input is a pasted document, and no memory. */
const MAX_CHARS = 1000;

/** Says where `memory()` keeps memories, whose they are, and how many it recalls. */
export interface MemoryOptions<Context, Metadata> {
  /** The index that holds the memories. Open it with an embedder, and with a store if they are to last. */
  index: SearchIndex;
  /**
   * Whose memories these are. One scope never sees another's. The default is the run's `owner`. A function's
   * result is used as it is, whoever the owner is. With a fixed name, what each owner says is still recalled
   * for that owner only.
   */
  scope?: string | ((ctx: RunContext<Context, Metadata>) => MaybePromise<string>);
  /**
   * What becomes a memory. `messages`, the default, keeps each of the user's messages. `tool` keeps what the
   * model passes to a `remember` tool. `nothing` keeps only what you add yourself.
   */
  keeps?: "messages" | "tool" | "nothing";
  /** How many are recalled in a turn. The default is 3. */
  k?: number;
  /**
   * The least cosine similarity at which a memory counts as related. The default, 0.3, suits
   * all-MiniLM-L6-v2.
   */
  minScore?: number;
}

/** The middleware that `memory()` returns. Its methods let your own code add, list and erase memories. */
export interface Memory<Context = unknown, Metadata = unknown> extends Middleware<Context, Metadata> {
  /** Adds a memory, and returns its id. The same text in one scope is kept once. */
  remember(scope: string, text: string): Promise<string>;
  /** Returns all the memories of a scope. */
  list(scope: string): Promise<{ id: string; text: string }[]>;
  /** Erases these memories of a scope, or all of them. */
  forget(scope: string, ids?: readonly string[]): Promise<void>;
}

/**
 * Middleware that lets an agent remember across threads. For each input it looks up related memories and adds
 * them to the end of the prompt, so the prompt cache stays valid.
 */
export function memory<Context = unknown, Metadata = unknown>(
  options: MemoryOptions<Context, Metadata>,
): Memory<Context, Metadata> {
  checkOptions("memory()", options, ["index", "scope", "keeps", "k", "minScore"]);
  const { index, scope, keeps = "messages", k = 3, minScore = 0.3 } = options ?? {};
  if (!index?.search) throw invalidArgument("memory needs an `index` from openIndex().");
  if (typeof scope !== "function" && "scope" in options) checked(scope);
  checkChoice("keeps", keeps, ["messages", "tool", "nothing"]);
  checkCounts(1, { k });
  const memories = new Memories(index);

  async function whose(ctx: RunContext<Context, Metadata>): Promise<Whose> {
    if (typeof scope === "string") return { scope, owner: ctx.owner };
    return { scope: checked(scope ? await scope(ctx) : ctx.owner) };
  }

  const rememberTool = tool({
    name: "remember",
    description: "Keep a lasting fact about the user for later conversations.",
    input: v.object({ fact: v.pipe(v.string(), v.minLength(1), v.maxLength(MAX_CHARS)) }),
    idempotent: true,
    async execute({ fact }, ctx: RunContext<Context, Metadata>) {
      // Another thread would recall it, and may send it anywhere.
      if (ctx.isLocalOnly()) return "Not kept: this conversation is private.";
      await memories.add(await whose(ctx), fact, ctx);
      return "Kept.";
    },
  });

  return {
    tools: keeps === "tool" ? [rememberTool] : [],
    remember: async (name, text) => memories.add({ scope: checked(name) }, text),
    list: async (name) => memories.list(checked(name)),
    forget: async (name, ids) => memories.forget(checked(name), ids),
    async perceive(turn) {
      const { messages, inputAt } = turn;
      const recorded = turn.locals.get(RECORDED_NOTES) as string[] | undefined;
      if (recorded) return adviceOf(recorded.map(lineOfNote));
      // Only the first part: what follows may be an instruction about the answer's form.
      const text = textOf(
        messages[inputAt]?.parts.filter(({ type }) => type === "text").slice(0, 1) ?? [],
      ).trim();
      if (!text || (turn.isLocalOnly() && !index.local)) return;
      const own = await whose(turn);
      const said = messages.flatMap(({ role, parts }) => (role === "user" ? textOf(parts) : [])).join("\n");
      // What the thread holds already is passed over, so more are asked for than are shown.
      const hits = await memories.search(own, text, 4 * k + 1, turn);
      const notes = hits.flatMap(({ score, text: note = "" }) =>
        score < minScore || said.includes(note) || said.includes(lineOfNote(note)) ? [] : lineOfNote(note),
      );

      if (keeps === "messages" && text.length <= MAX_CHARS && !turn.isLocalOnly() && !turn.isTrial())
        await memories.add(own, text, turn);
      return adviceOf([...new Set(notes)].slice(0, k));
    },
  };
}

const adviceOf = (lines: string[]) => (lines.length ? [RECALLED_HEADING, ...lines].join("\n") : undefined);

function checked(scope: unknown): string {
  if (typeof scope === "string" && scope) return scope;
  throw invalidArgument(
    `A memory's scope must be text, not ${JSON.stringify(scope)}. Give memory a \`scope\`, or the run an \`owner\`. Without one, users would share memories.`,
  );
}
