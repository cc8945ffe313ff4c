// The totals in Prometheus's text format, version 0.0.4.
import type { Records } from "../ports/store.js";
import { GROUPINGS, readLines, totalOf } from "./figures.js";
import type { Standing } from "./index/catch-up.js";
import { FIRST_TOKEN_BOUNDS, type Tally } from "./index/tally.js";

type Grouping = (typeof GROUPINGS)[number] | "";
/** A name, the sum that it gives, what it means, and the groupings that have it. */
type Counter = [name: string, sum: keyof Tally, help: string, among?: Grouping[]];

const OF_RUNS: Grouping[] = ["", "owner"];
const OF_TOOLS: Grouping[] = ["", "tool", "owner"];
const COUNTERS: Counter[] = [
  ["turns", "turns", "Turns begun", OF_RUNS],
  ["failed_runs", "failedRuns", "Runs that failed", OF_RUNS],
  ["replies", "modelCalls", "Replies of models"],
  ["failed_tries", "modelErrors", "Tries at a model that failed", ["", "model", "owner"]],
  ["calls", "toolCalls", "Tool calls", OF_TOOLS],
  ["failed_calls", "toolErrors", "Tool calls that failed", OF_TOOLS],
  ["call_seconds", "toolMs", "Time that tool calls took", OF_TOOLS],
  ["input_tokens", "inputTokens", "Tokens sent to models"],
  ["output_tokens", "outputTokens", "Tokens written by models"],
  ["cached_tokens", "cachedTokens", "Input tokens that came from a cache"],
  ["cacheable_tokens", "reportedTokens", "Input tokens of the replies that said how many were cached"],
  ["cost_dollars", "cost", "Cost in US dollars"],
];

const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
const labelled = (labels: string[]) => (labels.length ? `{${labels.join(",")}}` : "");
const head = (name: string, type: string, help: string) => [
  `# HELP ${name} ${help}.`,
  `# TYPE ${name} ${type}`,
];

/** While the index is behind it gives no counter, since a rate would take the past for the present. */
export async function prometheusText(records: Records, { isBehind }: Standing): Promise<string> {
  const lines = [
    ...head("victor_index_behind", "gauge", "1 while threads are still being read"),
    `victor_index_behind ${Number(isBehind)}`,
  ];
  for (const by of isBehind ? [] : (["", ...GROUPINGS] as const)) {
    const { all, named } = await readLines(records, { span: "all", by: by || undefined });
    // The other owners' share falls when one of them becomes a leader, which a counter must not.
    const rows = by
      ? [...named].flatMap(([name, line]) =>
          name === undefined ? [] : { labels: [`${by}=${quoted(name)}`], tally: totalOf(line) },
        )
      : [{ labels: [], tally: totalOf(all) }];
    const [stem, words] = by ? [`victor_${by}_`, `, by ${by}`] : ["victor_", ""];
    for (const [short, sum, help, among] of COUNTERS) {
      if (among && !among.includes(by)) continue;
      const name = `${stem}${short}_total`;
      lines.push(...head(name, "counter", help + words));
      for (const { labels, tally } of rows)
        lines.push(`${name}${labelled(labels)} ${(tally[sum] ?? 0) / (sum === "toolMs" ? 1000 : 1)}`);
    }
    const name = `${stem}first_token_seconds`;
    lines.push(...head(name, "histogram", `Time to first token${words}`));
    for (const { labels, tally } of rows)
      if (!by || tally.timedCalls) lines.push(...histogram(name, labels, tally));
  }
  return `${lines.join("\n")}\n`;
}

function histogram(name: string, labels: string[], tally: Tally): string[] {
  const { timedCalls = 0, firstTokenMs = 0 } = tally;
  const bucket = (bound: unknown, count: number) =>
    `${name}_bucket${labelled([...labels, `le="${bound}"`])} ${count}`;
  let within = 0;
  const buckets = FIRST_TOKEN_BOUNDS.map((bound) => {
    within += tally[`within${bound}`] ?? 0;
    return bucket(bound / 1000, within);
  });
  return [
    ...buckets,
    bucket("+Inf", timedCalls),
    `${name}_sum${labelled(labels)} ${firstTokenMs / 1000}`,
    `${name}_count${labelled(labels)} ${timedCalls}`,
  ];
}
