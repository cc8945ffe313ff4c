import * as v from "valibot";
import { localOnlyError } from "../../core/agent/attempt.js";
import type { Tool } from "../../core/agent/tool.js";
import { keyedQueue, type MaybePromise } from "../../core/async.js";
import { getOrCreate } from "../../core/get-or-create.js";
import type { SearchIndex } from "../../embeddings/search/search-index.js";
import { shorten } from "../excerpt.js";
import { documentsIn } from "../files/documents.js";
import { workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";

const HITS = 5;

/** Calls that share an index may see other files, so each has it to itself from its update to its search. */
const queues = /* @__PURE__ */ new WeakMap<SearchIndex, ReturnType<typeof keyedQueue>>();

type Place = { document: string; line: number };

export interface SemanticOptions extends WorkspaceOptions {
  /**
   * Adds the tool `search_by_meaning`. Give an index with an embedder, for this workspace alone. Each search
   * first brings it up to date.
   */
  index: SearchIndex | (() => MaybePromise<SearchIndex>);
}

export function semanticSearchTool(options: SemanticOptions): Tool {
  return workspaceTool(options, {
    name: "search_by_meaning",
    description: "Find the passages that answer a question, whatever their words.",
    input: v.object({ query: v.pipe(v.string(), v.nonEmpty()) }),
    effects: ["read"],
    async execute({ query }, { files, ctx, maxOutputChars }) {
      const { signal } = ctx;
      const index = typeof options.index === "function" ? await options.index() : options.index;
      if (ctx.isLocalOnly() && !index.local) throw localOnlyError("the index's embedder");
      const hits = await getOrCreate(
        queues,
        index,
        keyedQueue,
      )("", async () => {
        // From the files that this call may see, so credentials and what a path rule hides leave the index.
        const { documents, total } = await documentsIn(files, signal);
        await index.sync(documents, { signal, onProgress: ({ done }) => ctx.emit({ indexed: done, total }) });
        return index.search({ text: query, k: HITS, signal });
      });
      const shown = hits.map(({ text = "", metadata }) => {
        const { document, line } = metadata as Place;
        return `${document}:${line}\n${shorten(text, maxOutputChars / HITS - 100)}`;
      });
      return shown.join("\n\n") || "No matches.";
    },
  });
}
