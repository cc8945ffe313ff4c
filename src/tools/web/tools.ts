import * as v from "valibot";
import { remark } from "../../core/agent/remark.js";
import { type Tool, tool } from "../../core/agent/tool.js";
import { VictorError } from "../../core/errors.js";
import type { RunContext } from "../../core/journal/context.js";
import { shorten } from "../excerpt.js";
import { fitted, maybeText, whole } from "../kit.js";
import { settingsOf } from "../options.js";
import { type Download, download, MAX_BODY_MB } from "./download.js";
import type { WebOptions } from "./guard.js";
import { markdownOf, paged } from "./page.js";

const cutNote = ({ isCut }: Download, ctx: RunContext) =>
  isCut ? remark(ctx, { pruned: `Only the first ${MAX_BODY_MB} MB were read.` }) : "";

export function fetchTool(options: WebOptions): Tool {
  const { maxOutputChars } = settingsOf(options);
  return tool({
    name: "web_fetch",
    description: "Read a web page as Markdown.",
    input: v.object({ url: v.string(), offset: v.optional(whole()) }),
    effects: ["read", "network"],
    idempotent: true,
    preview: ({ url }) => `GET ${url}`,
    async execute({ url, offset = 0 }, ctx) {
      const page = await download({ url }, options, ctx.signal);
      if (page.text === undefined)
        throw new VictorError("not_text", `That is ${page.type}, which is not text.`);
      const text = page.type.includes("html") ? await markdownOf(page.text, page.url) : page.text;
      if (page.status >= 400)
        throw new VictorError("fetch_failed", `HTTP ${page.status}. ${shorten(text, 300)}`.trim());
      return paged(text, offset, maxOutputChars, ctx) + cutNote(page, ctx);
    },
  });
}

export function requestTool(options: WebOptions): Tool {
  const { maxOutputChars } = settingsOf(options);
  return tool({
    name: "http_request",
    description: "Send an HTTP request, and get the status and body.",
    input: v.object({
      method: v.picklist(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]),
      url: v.string(),
      headers: v.optional(v.record(v.string(), v.string())),
      body: maybeText(),
    }),
    effects: ["write", "network"],
    preview: ({ method, url, headers = {}, body = "" }) =>
      [`${method} ${url}`, ...Object.entries(headers).map((header) => header.join(": ")), "", body]
        .join("\n")
        .trim(),
    async execute(request, ctx) {
      const reply = await download(request, options, ctx.signal);
      const text = `HTTP ${reply.status}\n${reply.text ?? `[${reply.type} is not text.]`}`.trim();
      return fitted(text, { maxOutputChars, ctx }, "Ask for less.") + cutNote(reply, ctx);
    },
  });
}
