import * as v from "valibot";
import type { SearchIndex } from "../../embeddings.js";
import { type Files, portsOf, type RunContext, tool } from "../../index.js";
import { folderIndex, withoutSecrets } from "../../tools/index.js";
import { ask, needed } from "../shared/ask.js";
import { surveyOf } from "../shared/folder.js";
import { isQuoted } from "../shared/quotes.js";
import type { Kit, Vertical } from "../vertical.js";
import { type Contents, digestAt, isDocument, readDocument } from "./documents.js";

const PASSAGES = 4;
const MAX_SHOWN = 10;

type Place = { path: string; page?: number; line?: number };
/** One with `unread` has no text, and stands for what the search could not look at. */
type Passage = { source: string; text: string; unread?: string };
type Ingested = { unreadable: string[]; skipped: string[] };

const shortened = (lines: readonly string[]) =>
  lines.length > MAX_SHOWN ? [...lines.slice(0, MAX_SHOWN), `and ${lines.length - MAX_SHOWN} more`] : lines;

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

  /** What each open index lacks. It is learned by reading, so the first search of an index reads the folder. */
  const lastRead = new WeakMap<object, { version: string; unreadable: string[] }>();

  async function ingest(index: SearchIndex<Place>, files: Files, paths: readonly string[], ctx: RunContext) {
    const [unreadable, notes]: [string[], string[]] = [[], []];
    async function* documents() {
      for (const path of paths) {
        const { pieces, gaps, note } = await readDocument(files, path).catch(
          (error): Contents => ({
            pieces: [],
            gaps: [error.message],
          }),
        );
        if (note) notes.push(`${path}: ${note}`);
        if (gaps.length)
          unreadable.push(`${path}: ${pieces.length ? "Read in part. " : ""}${gaps.join(" ")}`);
        for (const { text, page } of pieces)
          yield { id: sourceOf({ path, page }), text, metadata: { path, ...(page && { page }) } };
      }
    }
    const report = await index.sync(documents(), {
      signal: ctx.signal,
      onProgress: ({ done }) => ctx.emit({ ingested: Math.floor(done) }),
    });
    return { ...report, unreadable, notes };
  }

  /** The documents that this call may see, and what tells whether the index holds just those. */
  async function documentsOf(ctx: RunContext) {
    const { files } = withoutSecrets(portsOf(ctx, ports), secretFiles);
    const { paths: all, passedOver } = await surveyOf(files, ".", ctx.signal);
    const paths = all.filter(isDocument);
    const version: [path: string, digest: string][] = [];
    for (const path of paths) version.push([path, await digestAt(files, path)]);
    const skipped = [...passedOver, ...all.filter((path) => !isDocument(path))].filter(
      (path) => !/(?:^|\/)(?:\.|~\$)/.test(path),
    );
    async function update(index: SearchIndex<Place>) {
      const report = await ingest(index, files, paths, ctx);
      lastRead.set(index, { version: JSON.stringify(version), unreadable: report.unreadable });
      return { ...report, skipped };
    }
    return { version, update };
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
      toModelOutput: (report) => ({
        ...report,
        unreadable: shortened(report.unreadable),
        skipped: shortened(report.skipped),
        notes: shortened(report.notes),
      }),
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
        return withIndex(ctx, {
          version,
          async work(index, isCurrent) {
            const known = lastRead.get(index);
            const { unreadable } =
              isCurrent && known?.version === JSON.stringify(version) ? known : await update(index);
            const hits = await index.search({ text: query, k: PASSAGES, mode, signal: ctx.signal });
            const unread = shortened(unreadable).join("\n");
            return [
              ...hits.map(({ text = "", metadata }) => ({ source: sourceOf(metadata as Place), text })),
              ...(unread ? [{ source: "Not searched", text: "", unread }] : []),
            ];
          },
        });
      },
    }),
  ];
}

const sourceOf = ({ path, page }: Place) => (page ? `${path}, page ${page}` : path);

/**
 * The vertical that answers questions from a folder of documents. Its `answer` workflow checks each quote
 * against its source.
 */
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
      const found = (await callTool("search_documents", { query: question })) as Passage[];
      const passages = found.filter(({ unread }) => !unread);
      const { unreadable, skipped } = state.ingested as Ingested;
      const unread = [...unreadable, ...skipped];
      if (!passages.length) {
        const gaps = unread.length ? ` Not searched: ${shortened(unread).join("; ")}` : "";
        const answer = `The search found no passage about that.${gaps}`;
        return { answer, citations: [], unsupported: [], unread, verified: false };
      }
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
        unread,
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
