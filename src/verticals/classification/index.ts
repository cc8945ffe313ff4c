import * as v from "valibot";
import { type Embedder, type RunContext, tool } from "../../index.js";
import { ask } from "../shared/ask.js";
import type { Kit, Vertical } from "../vertical.js";

/** Turns cosines, which lie close together, into shares. */
const SHARPNESS = 20;

const INPUT = v.object({
  texts: v.pipe(v.array(v.string()), v.maxLength(10_000)),
  labels: v.union([v.array(v.string()), v.record(v.string(), v.array(v.string()))]),
  by: v.optional(v.picklist(["embeddings", "model"])),
});

type Examples = [label: string, examples: string[]][];
type Labelled = { label: string; confidence: number };

/** Each text gets the label of its nearest example, with that label's share of a softmax over the labels. */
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
  for (const [label, examples] of labels) known.push(await embedder.embed([label, ...examples], { signal }));
  return (await embedder.embed(texts, { signal })).map((vector) => {
    const weights = known.map((vectors) =>
      Math.exp(SHARPNESS * Math.max(...vectors.map((other) => cosine(vector, other)))),
    );
    const most = Math.max(...weights);
    return {
      label: labels[weights.indexOf(most)]?.[0] as string,
      confidence: most / weights.reduce((sum, weight) => sum + weight),
    };
  });
}

/** The model is asked three times, with the labels in other orders. The confidence is the share that agree. */
async function byModel(kit: Kit, texts: string[], labels: Examples, ctx: RunContext): Promise<Labelled[]> {
  const orders = [labels, labels.toReversed(), [...labels.slice(1), ...labels.slice(0, 1)]];
  const votes: string[][] = texts.map(() => []);
  for (const [round, order] of orders.entries()) {
    const listed = order.map(
      ([label, examples]) =>
        `- ${[label, ...examples.slice(0, 3).map((text) => JSON.stringify(text))].join(", as in ")}`,
    );
    const shape = v.object({ label: v.picklist(order.map(([label]) => label)) });
    for (const [index, text] of texts.entries()) {
      votes[index]?.push(
        (
          await ask(
            kit,
            `The labels:\n${listed.join("\n")}\n\nWhich fits this text? ${JSON.stringify(text)}`,
            shape,
            ctx,
            `${round} ${index}`,
          )
        ).label,
      );
      ctx.emit({ done: round * texts.length + index + 1, total: orders.length * texts.length });
    }
  }
  return votes.map((own) =>
    own
      .map((label) => ({ label, confidence: own.filter((other) => other === label).length / own.length }))
      .reduce((best, other) => (other.confidence > best.confidence ? other : best)),
  );
}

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
        return found.map(({ label, confidence }, index) => ({
          label,
          confidence: texts[index]?.trim() ? Number(confidence.toFixed(2)) : 0,
        }));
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
