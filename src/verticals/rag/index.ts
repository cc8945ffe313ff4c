import * as v from "valibot";
import type { SearchIndex } from "../../embeddings.js";
import { type Files, portsOf, type RunContext, tool } from "../../index.js";
import { folderIndex, pathsIn, withoutSecrets } from "../../tools/index.js";
import { ask, needed } from "../shared/ask.js";
import { isQuoted } from "../shared/quotes.js";
import type { Kit, Vertical } from "../vertical.js";
import { digestAt, isDocument, readDocument } from "./documents.js";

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

function ownTools({ files: own, embedder, store, secretFiles }: Kit) {
  const ports = { files: own };
  const withIndex = folderIndex<Place>({ name: "rag", files: own, embedder, store });

  async function ingest(index: SearchIndex<Place>, files: Files, paths: readonly string[], ctx: RunContext) {
    const unreadable: string[] = [];
    async function* documents() {
      for (const path of paths) {
        const pieces = await readDocument(files, path).catch((error) => {
          unreadable.push(`${path}: ${error.message}`);
          return [];
        });
        for (const { text, page } of pieces)
          yield { id: sourceOf({ path, page }), text, metadata: { path, ...(page && { page }) } };
      }
    }
    const report = await index.sync(documents(), {
      signal: ctx.signal,
      onProgress: ({ done }) => ctx.emit({ ingested: Math.floor(done) }),
    });
    return { ...report, unreadable };
  }

  /** The documents that this call may see, and what tells whether the index holds just those. */
  async function documentsOf(ctx: RunContext) {
    const { files } = withoutSecrets(portsOf(ctx, ports), secretFiles);
    const version: [path: string, digest: string][] = [];
    for await (const path of pathsIn(files, ".", ctx.signal))
      if (isDocument(path)) version.push([path, await digestAt(files, path)]);
    const paths = version.map(([path]) => path);
    return { version, update: (index: SearchIndex<Place>) => ingest(index, files, paths, ctx) };
  }

  return [
    tool({
      name: "ingest_documents",
      description: "Bring the index up to date with the folder's Markdown, text, HTML, PDF and Word files.",
      effects: ["read"],
      ports,
      async execute(_, ctx) {
        const { version, update } = await documentsOf(ctx);
        return withIndex(ctx, { version, work: update });
      },
    }),
    tool({
      name: "search_documents",
      description: "Find the passages that answer a question.",
      input: v.object({ query: v.pipe(v.string(), v.nonEmpty()) }),
      effects: ["read"],
      ports,
      async execute({ query }, ctx): Promise<Passage[]> {
        const { version, update } = await documentsOf(ctx);
        const mode = embedder ? "hybrid" : "keyword";
        const hits = await withIndex(ctx, {
          version,
          async work(index, isCurrent) {
            if (!isCurrent) await update(index);
            return index.search({ text: query, k: PASSAGES, mode, signal: ctx.signal });
          },
        });
        return hits.map(({ text = "", metadata }) => ({ source: sourceOf(metadata as Place), text }));
      },
    }),
  ];
}

const sourceOf = ({ path, page }: Place) => (page ? `${path}, page ${page}` : path);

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
