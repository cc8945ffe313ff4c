import * as v from "valibot";
import { type Tool, tool } from "../../core/agent/tool.js";
import { VictorError } from "../../core/errors.js";
import { shorten } from "../excerpt.js";
import { fitted, maybeText } from "../kit.js";
import { settingsOf } from "../options.js";
import type { WebOptions } from "../web/guard.js";
import { callService, urlWith } from "../web/service.js";

const SLACK = "https://slack.com/api";

type SlackReply = {
  ok?: boolean;
  error?: string;
  ts?: string;
  messages?: { matches: SlackMessage[]; total?: number };
};
type SlackMessage = { text: string; ts: string; username?: string; channel?: { name: string } };

/** Searching needs a user's token. A bot's can only send. */
export function slackTools({ token }: { token: string }, options: WebOptions): Tool[] {
  const { maxOutputChars } = settingsOf(options);
  async function call(url: URL, json: object | undefined, signal: AbortSignal) {
    const request = { url, json, headers: { authorization: `Bearer ${token}` }, secret: token };
    const reply = await callService<SlackReply>("Slack", request, options, signal);
    if (reply.ok) return reply;
    throw new VictorError("service_failed", `Slack refused: ${reply.error}`);
  }

  const search = tool({
    name: "slack_search",
    description: "Search Slack messages.",
    input: v.object({ query: v.string() }),
    effects: ["read", "network"],
    idempotent: true,
    async execute({ query }, ctx) {
      const { messages } = await call(urlWith(SLACK, "/search.messages", { query }), undefined, ctx.signal);
      const { matches = [], total = 0 } = messages ?? {};
      const lines = matches.map(
        ({ channel, username, ts, text }) => `#${channel?.name} ${ts} ${username}: ${shorten(text, 300)}`,
      );
      if (total > matches.length)
        lines.unshift(`[These are the first ${matches.length} of ${total}. Narrow the query.]`);
      return fitted(lines.join("\n") || "No messages.", { maxOutputChars, ctx }, "Narrow the query.");
    },
  });

  const send = tool({
    name: "slack_send",
    description: "Send a Slack message, in a thread if its ts is given.",
    input: v.object({ channel: v.string(), text: v.string(), thread_ts: maybeText() }),
    effects: ["write", "network"],
    preview: ({ channel, text }) => `To ${channel}:\n${text}`,
    async execute({ text, ...place }, { signal }) {
      // Unescaped, "<!channel>" would call everyone. An unfurled link would be fetched, with whatever it carries.
      const plain = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
      const json = { ...place, text: plain, mrkdwn: false, unfurl_links: false, unfurl_media: false };
      return `Sent as ${(await call(urlWith(SLACK, "/chat.postMessage"), json, signal)).ts}.`;
    },
  });
  return [search, send];
}

/** Posts to the channel of a Teams workflow's webhook. */
export function teamsTool({ webhookURL }: { webhookURL: string }, options: WebOptions): Tool {
  return tool({
    name: "teams_send",
    description: "Send a message to the Microsoft Teams channel.",
    input: v.object({ text: v.string() }),
    effects: ["write", "network"],
    preview: ({ text }) => text,
    async execute({ text }, { signal }) {
      // A TextRun is not read as Markdown, as a TextBlock is.
      const content = {
        type: "AdaptiveCard",
        version: "1.2",
        body: [{ type: "RichTextBlock", inlines: [{ type: "TextRun", text }] }],
      };
      const json = {
        type: "message",
        attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content }],
      };
      const url = new URL(webhookURL);
      await callService(
        "Teams",
        { url, json, secret: url.searchParams.get("sig") ?? undefined },
        options,
        signal,
      );
      return "Sent.";
    },
  });
}
