import * as v from "valibot";
import { openIndex, type SearchIndex } from "../../embeddings.js";
import { type Files, portsOf, type RunContext, tool } from "../../index.js";
import { pathsIn } from "../../tools/index.js";
import { ask, needed } from "../shared/ask.js";
import { isQuoted } from "../shared/quotes.js";
import type { Kit, Vertical } from "../vertical.js";
import { isDocument, readDocument } from "./documents.js";

const PASSAGES = 4;

type Place = { path: string; page?: number; line?: number };
type Passage = { source: string; text: string };

const WORKFLOWS = `
workflows:
  ingest:
    nodes:
      - { id: ingested, type: compute, tools: [ingest_documents], timeout: 86400 }
  answer:
    nodes:
      - { id: ingested, type: compute, tools: [ingest_documents], timeout: 86400 }
      - { id: cited, type: compute, tools: [search_documents], constraints: { llm_allowed: true }, timeout: 1800 }
`;

function ownTools({ files: own, embedder, store }: Kit) {
  const ports = { files: own };
  // Only an open index is shared between calls, so that a failure to open it is not kept.
  let opened: SearchIndex<Place> | undefined;
  const indexOf = async (ctx: RunContext) => {
    if (ctx.isLocalOnly() && embedder && !embedder.local)
      throw new Error("This thread is local-only, and the embedder is remote.");
    const name = `rag ${embedder?.id ?? ""}`;
    const index = opened ?? (await openIndex<Place>({ embedder: embedder ?? "none", store, name }));
    opened ??= index;
    return opened;
  };

  async function ingest(files: Files, ctx: RunContext) {
    const unreadable: string[] = [];
    async function* documents() {
      for await (const path of pathsIn(files, ".", ctx.signal)) {
        if (!isDocument(path)) continue;
        const pieces = await readDocument(files, path).catch((error) => {
          unreadable.push(`${path}: ${error.message}`);
          return [];
        });
        for (const { text, page } of pieces)
          yield {
            id: page ? `${path}, page ${page}` : path,
            text,
            metadata: { path, ...(page && { page }) },
          };
      }
    }
    const report = await (await indexOf(ctx)).sync(documents(), {
      signal: ctx.signal,
      onProgress: ({ done }) => ctx.emit({ ingested: Math.floor(done) }),
    });
    return { ...report, unreadable };
  }

  return [
    tool({
      name: "ingest_documents",
      description: "Bring the index up to date with the folder's Markdown, text, HTML, PDF and Word files.",
      effects: ["read"],
      ports,
      execute: (_, ctx) => ingest(portsOf(ctx, ports).files, ctx),
    }),
    tool({
      name: "search_documents",
      description: "Find the passages that answer a question.",
      input: v.object({ query: v.pipe(v.string(), v.nonEmpty()) }),
      effects: ["read"],
      ports,
      async execute({ query }, ctx): Promise<Passage[]> {
        const [index, { files }] = [await indexOf(ctx), portsOf(ctx, ports)];
        if (!index.size) await ingest(files, ctx);
        const passages: Passage[] = [];
        for (const { text = "", metadata } of await index.search({
          text: query,
          k: PASSAGES,
          mode: embedder ? "hybrid" : "keyword",
          signal: ctx.signal,
        })) {
          const { path, page } = metadata as Place;
          // It may have been deleted since, or be hidden from this call.
          if (await files.stat(path).catch(() => undefined))
            passages.push({ source: page ? `${path}, page ${page}` : path, text });
        }
        return passages;
      },
    }),
  ];
}

export const rag: Vertical = {
  name: "rag",
  description: "Answer from a folder of documents, with citations that are checked",
  prompt:
    "You answer from the user's documents alone. Search them first, name the source of each fact, and say so if they do not hold the answer.",
  ownTools,
  workflows: WORKFLOWS,
  handlers: (kit) => ({
    /** A citation names the passage that really has its quote, whichever the model meant. */
    async cited({ state, callTool }, ctx) {
      const question = needed(state.question, "question");
      const passages = (await callTool("search_documents", { query: question })) as Passage[];
      if (!passages.length)
        return {
          answer: "The documents say nothing about that.",
          citations: [],
          unsupported: [],
          verified: false,
        };
      const prompt = `${passages.map(({ text }) => text).join("\n\n---\n\n")}\n\nQuestion: ${question}\n\nCopy the sentences above that answer it, word for word, as quotes. Then answer from those alone.`;
      const shape = v.object({
        quotes: v.pipe(v.array(v.pipe(v.string(), v.maxLength(400))), v.minLength(1), v.maxLength(3)),
        answer: v.string(),
      });
      const { quotes, answer } = await ask(kit, prompt, shape, ctx);
      const checked = [...new Set(quotes)].map((quote) => ({
        quote,
        source: passages.find(({ text }) => isQuoted(quote, text))?.source,
      }));
      const unsupported = checked.flatMap(({ quote, source }) => (source ? [] : quote));
      return {
        answer,
        citations: checked.filter(({ source }) => source),
        unsupported,
        verified: !unsupported.length,
      };
    },
  }),
  cases: [
    {
      id: "fact",
      input: "When does the ferry leave?",
      expected: "9:15",
      files: {
        "ferry.md": "# Ferry\n\nThe ferry leaves at 9:15 each morning.\n",
        "bus.md": "The bus leaves at noon.\n",
      },
    },
    {
      id: "html",
      input: "How long is the warranty?",
      expected: "three years",
      files: { "terms.html": "<h1>Terms</h1><p>The warranty lasts three years.</p>" },
    },
    {
      id: "source",
      input: "Which file says where the spare key is?",
      expected: "house.txt",
      files: { "house.txt": "The spare key is under the blue pot.\n", "car.txt": "The tyres are new.\n" },
    },
  ],
};
