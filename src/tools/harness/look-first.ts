import { spacedJson } from "../../adapters/providers/text/spaced-json.js";
import type { Middleware, TurnContext } from "../../core/agent/middleware.js";
import type { Files } from "../../core/ports/files.js";
import type { ModelReply } from "../../core/ports/model.js";
import { find } from "../files/find.js";
import { readText } from "../files/text-file.js";
import { intentOf } from "./intent.js";
import { AS_FILES_REFER, AS_PEOPLE_WRITE, mentioned, pathsIn, wordsIn } from "./mentions.js";
import { turnSoFar } from "./turn-so-far.js";

const ID_PREFIX = "harness_";
const MAX_NAMED = 3;
const MAX_FOLLOWED = 2;
/** In a larger workspace nearly every word occurs somewhere, so finding one says little. */
const SEARCHED = { files: 100, bytes: 100_000, mostHolders: 3 };
const COMMON_WORDS =
  /^(?:about|after|also|before|could|does|file|files|find|from|have|here|into|many|more|much|name|please|should|show|tell|than|thanks|that|their|them|then|there|these|they|this|uses|what|when|where|which|will|with|would|your)$/i;

/** Reads the files that the request names before the model is asked, so that it has no path to invent. */
export function readNamed(files: Files): Middleware {
  return {
    async model(request, turn, next) {
      const { request: text, steps } = turnSoFar(turn);
      if (steps.length || !isUnasked(turn)) return next(request);
      const named = await mentioned(
        files,
        await pathsIn(files, turn.signal),
        text,
        AS_PEOPLE_WRITE,
        MAX_NAMED,
      );
      return (
        replyWith(
          turn,
          "read_file",
          named.map((path) => ({ path })),
        ) ?? next(request)
      );
    },
  };
}

/** For a question that names no file, searches for its rarest word that the workspace has. */
export function searchFirst(files: Files): Middleware {
  return {
    async model(request, turn, next) {
      const { request: text, steps } = turnSoFar(turn);
      if (steps.length || !isUnasked(turn) || intentOf(text) === "change") return next(request);
      const paths = await pathsIn(files, turn.signal);
      if (paths.length > SEARCHED.files) return next(request);

      const texts = await Promise.all(paths.map((path) => smallText(files, path).catch(() => "")));
      const [rarest] = topicsOf(text)
        .map((query) => ({
          query,
          holders: texts.filter((held) => held.includes(query.toLowerCase())).length,
        }))
        .filter(({ holders }) => holders && holders <= SEARCHED.mostHolders)
        .sort((a, b) => a.holders - b.holders || b.query.length - a.query.length);
      return replyWith(turn, "search", rarest ? [{ query: rarest.query }] : []) ?? next(request);
    },
  };
}

/** Reads the files that those first ones refer to, one step further. A small model seldom takes that step. */
export function followReferences(files: Files): Middleware {
  return {
    async model(request, turn, next) {
      const {
        request: text,
        steps: [first, second],
      } = turnSoFar(turn);
      if (first?.[0]?.name !== "read_file" || second || !isUnasked(turn) || intentOf(text) === "change")
        return next(request);
      const read = first.map(({ result }) => result.text).join("\n");
      // Where all that was asked about is here, more files would only distract.
      const known = `${read} ${first.map(({ args }) => args.path)}`.toLowerCase();
      if (topicsOf(text).every((word) => word.includes(".") || known.includes(word.toLowerCase())))
        return next(request);

      const unread = (await pathsIn(files, turn.signal)).filter(
        (path) => !first.some(({ args }) => args.path === path),
      );
      const referred = await mentioned(files, unread, read, AS_FILES_REFER, MAX_FOLLOWED);
      return (
        replyWith(
          turn,
          "read_file",
          referred.map((path) => ({ path })),
        ) ?? next(request)
      );
    },
  };
}

/** Whether every reply of this turn so far was one of ours. */
function isUnasked({ messages, inputAt }: TurnContext): boolean {
  const parts = messages
    .slice(inputAt)
    .flatMap((message) => (message.role === "assistant" ? message.parts : []));
  return parts.every((part) => part.type === "tool_call" && part.id.startsWith(ID_PREFIX));
}

/** Calls in the model's place. They are ordinary calls: stored, shown, and subject to policy and approval. */
function replyWith(
  { tools, messages }: TurnContext,
  name: string,
  calls: readonly object[],
): ModelReply | undefined {
  if (!calls.length || !tools.some((tool) => tool.name === name)) return undefined;
  const parts = calls.map((args, index) => ({
    type: "tool_call" as const,
    id: `${ID_PREFIX}${messages.length}_${index}`,
    name,
    arguments: spacedJson(args),
  }));
  return { parts, finish: "stop", usage: { inputTokens: 0, outputTokens: 0 } };
}

function topicsOf(request: string): string[] {
  return wordsIn(request).filter((word) => word.length > 3 && !COMMON_WORDS.test(word));
}

async function smallText(files: Files, path: string): Promise<string> {
  const file = await find(files, path);
  return file.size > SEARCHED.bytes ? "" : (await readText(files, file)).toLowerCase();
}
