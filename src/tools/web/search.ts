import * as v from "valibot";
import { type Tool, tool } from "../../core/agent/tool.js";
import { shorten } from "../excerpt.js";
import { fitted } from "../kit.js";
import { settingsOf } from "../options.js";
import type { WebOptions } from "./guard.js";
import { callService, urlWith } from "./service.js";

const HITS = 8;

/** One result of a web search, as a `SearchEngine` returns it. */
export interface WebHit {
  title: string;
  url: string;
  /** A short extract of the page. */
  snippet?: string;
}

/**
 * Searches the web for the tool `web_search`. `searxng()` and `braveSearch()` make one, or you can write your
 * own.
 */
export type SearchEngine = (
  query: string,
  call: { signal: AbortSignal; fetch?: WebOptions["fetch"] },
) => Promise<WebHit[]>;

/**
 * A search engine for the `searchEngine` option, which asks a SearXNG instance. Its `search.formats` must
 * include `json`.
 */
export function searxng(baseURL: string): SearchEngine {
  return async (q, call) => {
    const url = urlWith(baseURL, "/search", { q, format: "json" });
    const { results = [] } = await callService<{ results?: (WebHit & { content?: string })[] }>(
      "SearXNG",
      { url },
      call,
      call.signal,
    );
    return results.map(({ title, url, content }) => ({ title, url, snippet: content }));
  };
}

/** A search engine for the `searchEngine` option, which asks the Brave Search API with this key. */
export function braveSearch(apiKey: string): SearchEngine {
  return async (q, call) => {
    const url = urlWith("https://api.search.brave.com", "/res/v1/web/search", {
      q,
      count: HITS,
      text_decorations: "false",
    });
    const request = { url, headers: { "x-subscription-token": apiKey }, secret: apiKey };
    const { web } = await callService<{ web?: { results: (WebHit & { description?: string })[] } }>(
      "Brave",
      request,
      call,
      call.signal,
    );
    return (web?.results ?? []).map(({ title, url, description }) => ({ title, url, snippet: description }));
  };
}

export function webSearchTool(engine: SearchEngine, options: WebOptions): Tool {
  const { maxOutputChars } = settingsOf(options);
  return tool({
    name: "web_search",
    description: "Search the web.",
    input: v.object({ query: v.pipe(v.string(), v.nonEmpty()) }),
    effects: ["read", "network"],
    idempotent: true,
    preview: ({ query }) => `Search the web for: ${query}`,
    async execute({ query }, ctx) {
      const hits = await engine(query, { signal: ctx.signal, fetch: options.fetch });
      const shown = hits
        .slice(0, HITS)
        .map(({ title, url, snippet = "" }) => `${title}\n${url}\n${shorten(snippet, 300)}`.trim());
      return fitted(shown.join("\n\n") || "No results.", { maxOutputChars, ctx }, "Read one with web_fetch.");
    },
  });
}
