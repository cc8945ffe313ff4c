// Methods that need no teacher: they show the model training cases with their right answers.
import type { Middleware } from "../../agent/middleware.js";
import { digestOf } from "../../digest.js";
import { invalidArgument } from "../../errors.js";
import { textOf } from "../../ports/message.js";
import { plainText } from "../../words.js";
import type { Case } from "../cases.js";
import type { Method } from "./experiment.js";

/** How many of the nearest examples are tried, the likeliest to win first. */
const COUNTS = [6, 3, 10];
const FIXED_EXAMPLES = 8;
const MAX_DRAWS = 5;
/** A case that is longer would crowd the request out. */
const MAX_EXAMPLE_CHARS = 2000;

export type Example = { input: string; answer: string };

/** Examples of which each input is shown the `count` that are most like it. */
export interface Examples {
  count: number;
  /** The digest of `items`. */
  id: string;
  items: readonly Example[];
}

type OfSet = { examples: string };

/** What is used of an index from `openIndex()`. */
export interface ExampleIndex {
  readonly local: boolean;
  add(entries: readonly { id: string; text: string; metadata: OfSet }[]): Promise<void>;
  list(filter: OfSet): Promise<{ id: string }[]>;
  search(query: { text: string; k: number; filter: OfSet; signal?: AbortSignal }): Promise<{ id: string }[]>;
}

export function checkIndex(where: string, index: ExampleIndex | undefined): ExampleIndex {
  if (index?.search) return index;
  throw invalidArgument(
    `${where} needs an \`index\` to find examples in, such as await openIndex({ embedder: onnxEmbedder() }).`,
  );
}

const shown = (examples: readonly Example[]) =>
  examples.map(({ input, answer }) => `Request: ${input}\nAnswer: ${answer}`).join("\n\n");

/** The sets of examples that each index has been given. */
const filled = /* @__PURE__ */ new WeakMap<ExampleIndex, Map<string, Promise<void>>>();

function fill(index: ExampleIndex, { id, items }: Examples): Promise<void> {
  const sets = filled.get(index) ?? new Map<string, Promise<void>>();
  const add = async () => {
    const metadata = { examples: id };
    if ((await index.list(metadata)).length === items.length) return;
    await index.add(items.map(({ input }, number) => ({ id: `${id}#${number}`, text: input, metadata })));
  };
  const work = sets.get(id) ?? add();
  filled.set(index, sets.set(id, work));
  work.catch(() => sets.delete(id));
  return work;
}

/**
 * Adds the nearest examples after each input, so the start of the prompt stays cached. With `isTrial`, an example
 * of that very input is left out, since it would give the answer away.
 */
export function showingExamples(
  index: ExampleIndex,
  current: () => Promise<Examples | undefined>,
  isTrial = false,
): Middleware {
  return {
    async perceive({ messages, inputAt, signal, isLocalOnly }) {
      const text = textOf(
        messages[inputAt]?.parts.filter(({ type }) => type === "text").slice(0, 1) ?? [],
      ).trim();
      const examples = await current();
      if (!examples || !text || (isLocalOnly() && !index.local)) return;
      await fill(index, examples);
      const { id, items, count } = examples;
      const hits = await index.search({ text, k: count + Number(isTrial), filter: { examples: id }, signal });
      const nearest = hits
        .map((hit) => items[Number(hit.id.slice(id.length + 1))] as Example)
        .filter(({ input }) => !isTrial || plainText(input) !== plainText(text))
        .slice(0, count);
      if (!nearest.length) return;
      // A small model follows what it read last, so the nearest comes last, and then the request again.
      const again =
        text.length <= MAX_EXAMPLE_CHARS
          ? `Request: ${text}\nAnswer:`
          : "Now answer the request above these.";
      return `Similar requests, with their right answers:\n\n${shown(nearest.reverse())}\n\n${again}`;
    },
  };
}

/** Each input once. */
export function examplesIn(cases: readonly Case[]): Example[] {
  const byInput = new Map<string, Example>();
  for (const { input, expected } of cases) {
    if (expected === undefined || expected === null) continue;
    const isTexts = Array.isArray(expected) && expected.every((own) => typeof own === "string");
    const answer =
      typeof expected === "string" ? expected : isTexts ? expected.join(", ") : JSON.stringify(expected);
    if (input.length + answer.length <= MAX_EXAMPLE_CHARS)
      byInput.set(plainText(input), { input: input.trim(), answer });
  }
  if (byInput.size) return [...byInput.values()];
  throw invalidArgument(
    `This method needs training cases that have an "expected" answer, and at most ${MAX_EXAMPLE_CHARS} characters.`,
  );
}

/** Finds how many of the nearest training cases to show for each input. */
export const nearest: Method = async (experiment, { start, train, validation }) => {
  const items = examplesIn(train);
  const id = await digestOf(items);
  for (const count of COUNTS) await experiment.validate(start, validation, { count, id, items });
};

/** The baseline: adds training cases that are drawn at random to the last section, and keeps the best draw. */
export const random: Method = async (experiment, { start, names, train, validation, random }) => {
  const [items, name] = [examplesIn(train), names.at(-1) as string];
  for (let draw = 0; draw < MAX_DRAWS; draw++) {
    const drawn = shown(random.shuffled(items).slice(0, FIXED_EXAMPLES));
    await experiment.validate({ ...start, [name]: `${start[name]}\n\nExamples:\n\n${drawn}` }, validation);
  }
};
