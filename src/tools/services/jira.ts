import { toBase64 } from "@exodus/bytes/base64.js";
import * as v from "valibot";
import { type Tool, tool } from "../../core/agent/tool.js";
import { invalidArgument } from "../../core/errors.js";
import { fitted, maybeText } from "../kit.js";
import { settingsOf } from "../options.js";
import type { WebOptions } from "../web/guard.js";
import { callService, type ServiceRequest, urlWith } from "../web/service.js";

const MAX_ISSUES = 20;

export interface JiraAccount {
  baseURL: string;
  token: string;
  /** Jira Cloud needs it. Without it, the token is a personal one of Jira Data Center. */
  email?: string;
}

interface Issue {
  key: string;
  fields: {
    summary: string;
    description?: string | null;
    status?: { name: string };
    assignee?: { displayName: string } | null;
  };
}

/** Data Center counts the matches, and Cloud only says that more follow. */
interface Found {
  issues?: Issue[];
  total?: number;
  nextPageToken?: string | null;
}

/** With a bad token, Jira answers 200 with what a visitor may see, which is often nothing. */
function problemIn(headers: Headers): string | undefined {
  const reason = /AUTHENTICAT\w+_(?:FAILED|DENIED)/.exec(headers.get("x-seraph-loginreason") ?? "")?.[0];
  return reason && `refused the token (${reason}). It may have expired.`;
}

/**
 * Wiki markup that shows as this text, so that it mentions nobody and loads no picture.
 * https://jira.atlassian.com/secure/WikiRendererHelpAction.jspa?section=advanced
 */
function asWiki(text: string): string {
  return text
    .replace(/&(?=#?\w+;)|\\|(?<=^[ \t]*(?:h[1-6]|bq))\./gm, (sign) => `&#${sign.charCodeAt(0)};`)
    .replace(
      /[{}[\]|!^~]|\?(?=\?)|(?<![\p{L}\d])[*_+-]|[*_+-](?![\p{L}\d])|(?<=^[ \t]*)#|[:;](?=[()PD](?!\w))|\((?=[ynix/?]\))/gmu,
      "\\$&",
    );
}

const CHANGE = v.object({
  action: v.picklist(["create", "update", "comment"]),
  key: v.pipe(v.string(), v.regex(/^[A-Za-z]\w*(?:-\d+)?$/)),
  summary: maybeText(),
  text: maybeText(),
  type: maybeText(),
});

export function jiraTools({ baseURL, token, email }: JiraAccount, options: WebOptions): Tool[] {
  const { maxOutputChars } = settingsOf(options);
  const authorization = email
    ? `Basic ${toBase64(new TextEncoder().encode(`${email}:${token}`))}`
    : `Bearer ${token}`;
  // Data Center has only version 2.
  const at = (path: string, query?: Record<string, string | number>) =>
    urlWith(baseURL, `/rest/api/2${path}`, query);
  const call = <T>(request: ServiceRequest, signal: AbortSignal) =>
    callService<T>(
      "Jira",
      { ...request, headers: { authorization }, secret: token, problemIn },
      options,
      signal,
    );

  const search = tool({
    name: "jira_search",
    description: "Search Jira issues with JQL. A single match is shown whole.",
    input: v.object({ jql: v.string() }),
    effects: ["read", "network"],
    idempotent: true,
    async execute({ jql }, ctx) {
      const url = at(email ? "/search/jql" : "/search", {
        jql,
        maxResults: MAX_ISSUES,
        fields: "summary,status,assignee,description",
      });
      const { issues = [], total = 0, nextPageToken } = await call<Found>({ url }, ctx.signal);
      const lines = issues.map(
        ({ key, fields: { summary, status, assignee } }) =>
          `${key} [${status?.name}] ${summary} (${assignee?.displayName ?? "unassigned"})`,
      );
      if (issues.length === 1) lines.push(issues[0]?.fields.description ?? "");
      if (nextPageToken || total > issues.length)
        lines.unshift(
          `[These are the first ${issues.length}${total ? ` of ${total}` : ", and there are more"}. Narrow the query.]`,
        );
      return fitted(lines.join("\n").trim() || "No issues.", { maxOutputChars, ctx }, "Narrow the query.");
    },
  });

  const change = tool({
    name: "jira_change",
    description: "Create an issue in the project key, or update or comment on the issue key.",
    input: CHANGE,
    effects: ["write", "network"],
    preview: ({ action, key, type, summary, text }) =>
      [`${action} ${key}`, type, summary, text].filter(Boolean).join("\n"),
    async execute({ action, key, summary, text, type = "Task" }, { signal }) {
      if (!{ create: summary, update: summary ?? text, comment: text }[action])
        throw invalidArgument(`${action} needs ${action === "comment" ? "text" : "a summary"}.`);
      const fields = { summary, description: text && asWiki(text) };
      if (action === "create") {
        const json = { fields: { ...fields, project: { key }, issuetype: { name: type } } };
        return `Created ${(await call<Issue>({ url: at("/issue"), json }, signal)).key}.`;
      }
      if (action === "update")
        await call({ url: at(`/issue/${key}`), method: "PUT", json: { fields } }, signal);
      else await call({ url: at(`/issue/${key}/comment`), json: { body: asWiki(text as string) } }, signal);
      return `Changed ${key}.`;
    },
  });
  return [search, change];
}
