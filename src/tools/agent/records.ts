// What the framework itself has stored.

import * as v from "valibot";
import { type Tool, tool } from "../../core/agent/tool.js";
import { journalOf } from "../../core/journal/access.js";
import { verdictsIn } from "../../core/policy/audit.js";
import { ALLOW, ASK, DENY } from "../../core/policy/rule.js";
import { sharedRecordsOf } from "../../core/ports/store.js";
import { pagesOf, removeRecords } from "../../core/records/pages.js";
import { REPLIES } from "../../core/routing/response-cache.js";
import { counted, fitted } from "../kit.js";
import { settingsOf, type ToolOptions } from "../options.js";

export function auditTool(options: ToolOptions): Tool {
  const { maxOutputChars } = settingsOf(options);
  return tool({
    name: "audit_log",
    description: "Report what policy allowed, asked about and denied in this thread.",
    effects: ["read"],
    async execute(_, ctx) {
      const verdicts = verdictsIn(await journalOf(ctx).wholeThread());
      const counts = [ALLOW, ASK, DENY].map(
        (kind) => `${verdicts.filter(({ decision }) => decision === kind).length} ${kind}`,
      );
      const notable = verdicts.filter(({ findings }) => findings.length).reverse();
      const lines = notable.map(
        ({ at, scope, ...verdict }) => `${new Date(at).toISOString()} ${JSON.stringify(verdict)}`,
      );
      return fitted(
        [counts.join(", "), ...lines].join("\n"),
        { maxOutputChars, ctx },
        "The newest are first.",
      );
    },
  });
}

/** It covers the replies of the thread's owner, or those with no owner. It never shows one. */
export function cacheTool(options: ToolOptions): Tool {
  const { needsApproval } = settingsOf(options);
  return tool({
    name: "reply_cache",
    description: "Count or clear the cached model replies.",
    input: v.object({ action: v.picklist(["count", "clear"]) }),
    effects: ["write"],
    idempotent: true,
    needsApproval: ({ action }) => needsApproval && action === "clear",
    preview: () => "Clear this user's cached replies.",
    async execute({ action }, ctx) {
      const records = sharedRecordsOf(journalOf(ctx).store);
      let count = 0;
      for await (const page of pagesOf(records, REPLIES)) {
        const keys = page.flatMap(([key, kept]) =>
          (kept as { owner?: string }).owner === ctx.owner ? key : [],
        );
        count += keys.length;
        if (action === "clear") await removeRecords(records, REPLIES, keys);
      }
      return `${action === "clear" ? "Cleared" : "The cache holds"} ${counted(count, "answer")}.`;
    },
  });
}
