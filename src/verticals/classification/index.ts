import * as v from "valibot";
import { type Embedder, type RunContext, tool } from "../../index.js";
import { ask } from "../shared/ask.js";
import { bytesIn, partSizeOf, partsOf } from "../shared/parts.js";
import type { Kit, Vertical } from "../vertical.js";

/** Turns cosines, which lie close together, into shares. */
const SHARPNESS = 20;
/** An embedder cuts a long text, the smallest ones after about 256 tokens. */
const EMBEDDED_BYTES = 800;

const INPUT = v.object({
  texts: v.pipe(v.array(v.string()), v.maxLength(10_000)),
  labels: v.union([v.array(v.string()), v.record(v.string(), v.array(v.string()))]),
  by: v.optional(v.picklist(["embeddings", "model"])),
});

type Examples = [label: string, examples: string[]][];
type Labelled = { label: string; confidence: number; note?: string };

const piecesOf = (text: string, size: number) => partsOf(text, size).filter((piece) => piece.trim());

/** The label with the largest share. Each piece of a text gives every label a share, and counts by its length. */
function winnerOf(labels: Examples, pieces: string[], shares: number[][]): Labelled {
  const length = pieces.join("").length;
  return labels
    .map(([label], at) => ({
      label,
      confidence:
        pieces.reduce((sum, piece, index) => sum + (shares[index]?.[at] ?? 0) * piece.length, 0) / length,
    }))
    .reduce((best, other) => (other.confidence > best.confidence ? other : best));
}

/** A label's share is that of its nearest example, in a softmax over the labels. */
async function byEmbeddings(
  embedder: Embedder,
  texts: string[],
  labels: Examples,
  { signal }: RunContext,
): Promise<Labelled[]> {
  const dot = (a: Float32Array, b: Float32Array) =>
    a.reduce((sum, value, index) => sum + value * (b[index] as number), 0);
  const cosine = (a: Float32Array, b: Float32Array) => dot(a, b) / (Math.sqrt(dot(a, a) * dot(b, b)) || 1);
  const known: Float32Array[][] = [];
  for (const [label, examples] of labels) {
    const pieces = examples.flatMap((example) => piecesOf(example, EMBEDDED_BYTES));
    known.push(await embedder.embed([label, ...pieces], { signal }));
  }
  const pieces = texts.map((text) => piecesOf(text, EMBEDDED_BYTES));
  const shares = (await embedder.embed(pieces.flat(), { signal })).map((vector) => {
    const weights = known.map((vectors) =>
      Math.exp(SHARPNESS * Math.max(...vectors.map((other) => cosine(vector, other)))),
    );
    const total = weights.reduce((sum, weight) => sum + weight);
    return weights.map((weight) => weight / total);
  });
  return pieces.map((own) => winnerOf(labels, own, shares.splice(0, own.length)));
}

const listOf = (labels: Examples, mostExamples: number) =>
  labels
    .map(([label, examples]) => [
      label,
      ...examples.slice(0, mostExamples).map((text) => JSON.stringify(text)),
    ])
    .map((words) => `- ${words.join(", as in ")}`)
    .join("\n");

/** The model is asked three times, with the labels in other orders. A label's share is that of its votes. */
async function byModel(kit: Kit, texts: string[], labels: Examples, ctx: RunContext): Promise<Labelled[]> {
  // Half of a request is for the examples, and half for the text.
  const half = (await partSizeOf(kit.model, ctx)) >> 1;
  const given = Math.max(...labels.map(([, examples]) => examples.length));
  let shown = Math.min(given, 1);
  while (shown < given && bytesIn(listOf(labels, shown + 1)) <= half) shown++;
  const note = shown < given && `The model was shown only the first ${shown} of each label's examples.`;

  const orders = [labels, labels.toReversed(), [...labels.slice(1), ...labels.slice(0, 1)]];
  const pieces = texts.map((text) => piecesOf(text, half));
  const votes = pieces.flat().map((piece) => ({ piece, chosen: [] as string[] }));
  for (const [round, order] of orders.entries()) {
    const shape = v.object({ label: v.picklist(order.map(([label]) => label)) });
    for (const [index, { piece, chosen }] of votes.entries()) {
      const prompt = `The labels:\n${listOf(order, shown)}\n\nWhich fits this text? ${JSON.stringify(piece)}`;
      chosen.push((await ask(kit, prompt, shape, ctx, `${round} ${index}`)).label);
      ctx.emit({ done: round * votes.length + index + 1, total: orders.length * votes.length });
    }
  }
  const shares = votes.map(({ chosen }) =>
    labels.map(([label]) => chosen.filter((vote) => vote === label).length / chosen.length),
  );
  return pieces.map((own) => ({
    ...winnerOf(labels, own, shares.splice(0, own.length)),
    ...(note && { note }),
  }));
}

/**
 * The vertical that sorts texts into your labels, by embeddings or by a model, and gives each a confidence.
 */
export const classification: Vertical = {
  name: "classification",
  description: "Label texts by embeddings or by a model, with a confidence",
  prompt:
    "You sort texts into the user's labels. Call classify, and point out each text whose confidence is low.",
  tools: ["read_file", "list_files"],
  ownTools: (kit) => [
    tool({
      name: "classify",
      description: "Give each text one of the labels, which are a list or a map of labels to examples.",
      input: INPUT,
      effects: ["read"],
      async execute({ texts, labels: given, by = kit.embedder ? "embeddings" : "model" }, ctx) {
        const labels: Examples = Array.isArray(given)
          ? [...new Set(given)].map((label) => [label, []])
          : Object.entries(given);
        if (labels.length < 2) throw new Error("Give two labels or more.");
        const { embedder } = kit;
        if (by === "embeddings" && (!embedder || (ctx.isLocalOnly() && !embedder.local)))
          throw new Error("There is no embedder that may see these texts. Use the model.");
        const found = await (by === "model"
          ? byModel(kit, texts, labels, ctx)
          : byEmbeddings(embedder as Embedder, texts, labels, ctx));
        return found.map((result, index) =>
          texts[index]?.trim()
            ? { ...result, confidence: Number(result.confidence.toFixed(2)) }
            : { label: null, confidence: 0 },
        );
      },
    }),
  ],
  workflows: `
workflows:
  label:
    nodes:
      - { id: results, type: compute, tools: [classify], inputs: { texts: $ctx.texts, labels: $ctx.labels, by: embeddings }, timeout: 86400 }
  label_by_model:
    nodes:
      - { id: results, type: compute, tools: [classify], inputs: { texts: $ctx.texts, labels: $ctx.labels, by: model }, constraints: { llm_allowed: true }, timeout: 86400 }
`,
};
