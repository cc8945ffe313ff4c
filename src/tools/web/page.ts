import { remark } from "../../core/agent/remark.js";
import type { RunContext } from "../../core/journal/context.js";
import { cut } from "../excerpt.js";

/** What a reader came for: without scripts, styles, menus and footers, and with whole links. */
export async function markdownOf(html: string, url: string): Promise<string> {
  const { htmlToMarkdown } = await import("@mdream/js");
  const markdown = htmlToMarkdown(html, {
    plugins: { filter: { exclude: ["nav", "footer", "aside", "svg", "template"] } },
  });
  const whole = (link: string) => (URL.canParse(link, url) ? new URL(link, url).href : link);
  return markdown
    .replace(
      /\]\(([^\s()]{1,2000})/g,
      (_, link: string) => `](${link.startsWith("data:") ? "" : whole(link)}`,
    )
    .trim();
}

/** One result's worth of a long text, from `offset` on. */
export function paged(text: string, offset: number, maxChars: number, ctx: RunContext): string {
  const [start, end] = [Math.max(offset, 0), Math.max(offset, 0) + maxChars];
  const shown = cut(text, start, end) || "[No text.]";
  if (end >= text.length) return shown;
  return shown + remark(ctx, { pruned: `${text.length - end} more characters.`, hint: `Use offset ${end}.` });
}
