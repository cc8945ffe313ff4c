// What the framework itself has stored.
import * as v from "valibot";
import { type Tool, tool } from "../../core/agent/tool.js";
import { scopeOf } from "../../core/journal/context.js";
import { verdictsIn } from "../../core/policy/audit.js";
import { ALLOW, ASK, DENY } from "../../core/policy/rule.js";
import { REPLIES } from "../../core/routing/response-cache.js";
import { counted, fitted } from "../kit.js";
import { settingsOf, type ToolOptions } from "../options.js";

const PAGE = 500;

export function auditTool(options: ToolOptions): Tool {
  const { maxOutputChars } = settingsOf(options);
  return tool({
    name: "audit_log",
    description: "Report what policy allowed, asked about and denied in this thread.",
    effects: ["read"],
    execute(_, ctx) {
      const verdicts = verdictsIn(scopeOf(ctx).run.journal.under(""));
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

/** It never shows a cached answer, which may be another tenant's. */
export function cacheTool(options: ToolOptions): Tool {
  const { needsApproval } = settingsOf(options);
  return tool({
    name: "reply_cache",
    description: "Count or clear the cached model replies.",
    input: v.object({ action: v.picklist(["count", "clear"]) }),
    effects: ["write"],
    idempotent: true,
    needsApproval: ({ action }) => needsApproval && action === "clear",
    preview: () => "Clear every cached reply in the store.",
    async execute({ action }, ctx) {
      const { records } = scopeOf(ctx).run.journal.store;
      let count = 0;
      let keys: string[] = [];
      do {
        keys = (await records.list(REPLIES, { after: keys.at(-1), limit: PAGE })).map(([key]) => key);
        count += keys.length;
        if (action === "clear")
          await records.write(
            REPLIES,
            keys.map((key) => [key, undefined]),
          );
      } while (keys.length === PAGE);
      return `${action === "clear" ? "Cleared" : "The cache holds"} ${counted(count, "answer")}.`;
    },
  });
}
