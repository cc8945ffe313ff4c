import { startOf } from "../agent/compaction/size.js";
import type { ToolCall, ToolOutcome, TurnContext } from "../agent/middleware.js";
import { remark } from "../agent/remark.js";
import { resultText } from "../agent/session.js";
import { onlyReads } from "../agent/tool.js";
import { shownOf } from "../agent/tool-calls.js";
import { canonicalJson } from "../json.js";

/** No model reads further than this, and the pages are stored beside the whole result. */
const MAX_PAGES = 20;
/**
 * The sentence with which `fitContext()` tells the model how to get the next page of a long tool result.
 * Middleware can look for it to see that a result has more pages.
 */
export const NEXT_PAGE = "Repeat this call for the next.";

/** The next page of each long result that is still fresh, by its call. */
type Bookmarks = Record<string, number | undefined>;

function paginate(text: string, tokens: number): { pages: string[]; isWhole: boolean } {
  const pages: string[] = [];
  let rest = text;
  while (rest && pages.length < MAX_PAGES) {
    const most = startOf(rest, tokens);
    const lineEnd = most.lastIndexOf("\n") + 1;
    const page = most !== rest && lineEnd > most.length / 2 ? most.slice(0, lineEnd) : most;
    pages.push(page);
    rest = rest.slice(page.length);
  }
  return { pages, isWhole: !rest };
}

/**
 * Shows a long result a page at a time. The model gets the next page by repeating its call, which then
 * does not run. So paging needs no tool of its own, which would change the prompt of every thread.
 */
export async function withPaging(
  call: ToolCall,
  turn: TurnContext,
  run: () => Promise<ToolOutcome>,
  pageTokens: number,
): Promise<ToolOutcome> {
  const state = turn.state("workflow");
  const marksKey = `victor.bookmarks:${turn.path}`;
  const identity = canonicalJson([call.tool.name, call.args]);
  const pagesKey = `${marksKey}:${identity}`;
  const mark = (next: number | undefined) =>
    state.update<Bookmarks>(marksKey, (marks) => ({ ...marks, [identity]: next }));

  const marks = (await state.get<Bookmarks>(marksKey)) ?? {};
  const next = marks[identity];
  if (next) {
    const pages = (await state.get<string[]>(pagesKey)) ?? [];
    await mark(next + 1 < pages.length ? next + 1 : undefined);
    return { output: pages[next], shown: pages[next] };
  }

  const outcome = await run();
  // After a change, repeating an earlier call must show how things are now.
  if (!onlyReads(call.tool) && Object.keys(marks).length) await state.set(marksKey, {});
  const { pages, isWhole } = paginate(
    resultText(shownOf(call.tool, outcome) ?? outcome.output ?? null),
    pageTokens,
  );
  if (pages.length < 2) return outcome;

  const last = isWhole ? "That is all." : "The rest is not shown. Ask for less.";
  const labelled = pages.map((page, index) => {
    const more = index + 1 < pages.length ? NEXT_PAGE : last;
    return `${page}\n[Page ${index + 1} of ${pages.length}. ${more}]`;
  });
  await state.set(pagesKey, labelled);
  await mark(1);
  remark(turn, { pruned: `Page 1 of ${pages.length} is shown.`, hint: NEXT_PAGE });
  return { ...outcome, shown: labelled[0] };
}
