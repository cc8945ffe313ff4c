import UPlot from "uplot";
import { sleep } from "../../../src/core/async.js";
import type { FiguresOverTime, Series } from "../../../src/core/inspect/figures.js";
import type { Standing } from "../../../src/core/inspect/index/catch-up.js";
import type { Figures } from "../../../src/core/inspect/index/tally.js";
import { button, h, visible } from "../dom.js";
import { redraw } from "./following.js";
import { count, dollars, field, percent, select, table, time, when } from "./parts.js";
import { attempt, filledIn, type Screen, setTitle } from "./screen.js";
import { BASE, download, read, request } from "./server.js";

interface Plot {
  title: string;
  of(figures: Figures): number | undefined;
  spell(value: number | undefined): string;
  /** Set for a mean or a share, which a quiet hour does not have. A sum is 0 then. */
  isRatio?: boolean;
}

const PLOTS: Plot[] = [
  { title: "Cost", of: ({ cost }) => cost, spell: dollars },
  { title: "Tokens", of: ({ inputTokens, outputTokens }) => inputTokens + outputTokens, spell: count },
  { title: "Time to first token", of: ({ firstTokenMs }) => firstTokenMs, spell: time, isRatio: true },
  { title: "Cache hits", of: ({ cacheHitRate }) => cacheHitRate, spell: percent, isRatio: true },
  { title: "Errors", of: ({ modelErrors, toolErrors }) => modelErrors + toolErrors, spell: count },
  { title: "Failed runs", of: ({ failedRuns }) => failedRuns, spell: count },
  { title: "Model calls", of: ({ modelCalls }) => modelCalls, spell: count },
  { title: "Tool calls", of: ({ toolCalls }) => toolCalls, spell: count },
  { title: "Time of a tool call", of: ({ toolMs }) => toolMs, spell: time, isRatio: true },
];
/** Each can be told from the others on a light and a dark page. */
const COLOURS = ["#1a9b86", "#e08a1e", "#4c84e0", "#d6558c", "#8a63d2", "#8a9a1b", "#c2503a", "#7d8590"];
const SPANS = [
  ["hour", "The last hour"],
  ["day", "The last day"],
  ["week", "The last week"],
  ["month", "The last 30 days"],
  ["year", "The last year"],
] as const;
const REFRESH_MS = 10_000;
const WHOLE_STEPS = Array.from({ length: 13 }, (_, power) =>
  [1, 2, 5].map((digit) => digit * 10 ** power),
).flat();

type Named = Series & { name: string };

function plotOf(
  { title, of, spell, isRatio }: Plot,
  all: Named[],
  { from, to, stepMs }: FiguresOverTime,
): HTMLElement {
  const lines = all
    .slice(0, COLOURS.length)
    .map((line, index) => ({ ...line, colour: COLOURS[index] }))
    .filter(({ total }) => (isRatio ? of(total) !== undefined : of(total)));
  const holder = h("div.plot", { role: "img", ariaLabel: `${title} over time. The table has the totals.` });
  const figure = h(
    "figure",
    {},
    h("figcaption", {}, title),
    lines.length ? holder : h("p.soft", {}, title === "Cost" ? "No model here has a price." : "None."),
  );
  if (!lines.length) return figure;

  const times = Array.from({ length: (to - from) / stepMs + 1 }, (_, index) => from + index * stepMs);
  const values = lines.map(({ points }) => {
    const byTime = new Map(points.map((point) => [point.at, of(point)]));
    return times.map((at) => byTime.get(at) ?? (isRatio ? null : 0));
  });
  const axis = { stroke: "#858a93", grid: { stroke: "#8883", width: 1 }, ticks: { show: false } };
  const options: UPlot.Options = {
    ...{ width: 300, height: 170, ms: 1 },
    scales: { y: { range: (_, __, most) => [0, spell === percent ? 1 : most * 1.1 || 1] } },
    axes: [
      axis,
      {
        ...axis,
        size: 66,
        incrs: spell === count ? WHOLE_STEPS : undefined,
        values: (_, ticks) => ticks.map(spell),
      },
    ],
    series: [
      { value: (_, at) => (at === null ? "all" : when(at)) },
      ...lines.map(({ name, colour, total }) => ({
        ...{ label: name, stroke: colour, width: 2, spanGaps: true },
        points: { show: isRatio, size: 5, fill: colour },
        // Until the pointer is on a time, the legend has the totals.
        value: (_: unknown, value: number | null, __: number, at: number | null) =>
          spell(at === null ? of(total) : (value ?? undefined)),
      })),
    ],
  };
  const plot = new UPlot(options, [times, ...values], holder);
  const sizes = new ResizeObserver(() => {
    if (holder.isConnected) return plot.setSize({ width: holder.clientWidth, height: options.height });
    sizes.disconnect();
    plot.destroy();
  });
  sizes.observe(holder);
  return figure;
}

function contentOf(figures: FiguresOverTime, by: string | null) {
  const all = { ...figures, name: "All" };
  const named = figures.series.map((line) => ({
    ...line,
    name: line.name === undefined ? "Others, or none" : visible(line.name),
  }));
  const rows = [...named, all].map(({ name, total }) => [
    name,
    ...PLOTS.map(({ of, spell }) => spell(of(total))),
  ]);
  return [
    named.length > COLOURS.length &&
      h("p.soft", {}, `The plots have the first ${COLOURS.length} of the table's rows.`),
    h("div.plots", {}, ...PLOTS.map((plot) => plotOf(plot, by ? named : [all], figures))),
    h(
      "div.wide.totals",
      { tabIndex: 0 },
      table([by ? `By ${by}` : "Totals", ...PLOTS.map(({ title }) => title)], rows),
    ),
  ];
}

/** The shortest span that has the latest thread. */
async function usualSpan(): Promise<string> {
  const { threads } = await read<{ threads: { updatedAt: number }[] }>("threads?limit=1");
  const days = (Date.now() - (threads[0]?.updatedAt ?? Date.now())) / 86_400_000;
  return days < 0.9 ? "day" : days < 6.9 ? "week" : days < 29 ? "month" : "year";
}

export const figuresScreen: Screen = async ({ root, query, signal }) => {
  setTitle("Figures");
  const save = (path: () => string, name: string) => () =>
    attempt(async () => download(name, await (await request(path())).blob()));
  const choices: HTMLFormElement = h(
    "form.filters",
    {
      onchange: () => Object.assign(location, { hash: `#/figures?${filledIn(choices)}` }),
      onsubmit: (event) => event.preventDefault(),
    },
    field("Time", select("span", SPANS, query.get("span") ?? (await usualSpan()))),
    field(
      "By",
      select(
        "by",
        [
          ["", "Nothing"],
          ["model", "Model"],
          ["tool", "Tool"],
          ["owner", "Owner"],
        ],
        query.get("by"),
      ),
    ),
    button(
      "Download as JSON",
      save(() => `figures?${filledIn(choices)}`, "figures.json"),
    ),
    button(
      "Download for Prometheus",
      save(() => "metrics", "metrics.txt"),
    ),
  );
  const [content, status] = [h("div"), h("p.soft", { role: "status" })];
  root.append(
    h("h1", {}, "Figures"),
    choices,
    status,
    content,
    h("p.soft", {}, `Programs get these at ${BASE}figures and ${BASE}metrics.`),
  );

  for (;;) {
    const figures = await read<FiguresOverTime & Standing>(`figures?${filledIn(choices)}`);
    status.textContent = figures.isBehind
      ? `These are not complete yet: ${count(figures.threadsRead)} threads are read, the latest first…`
      : "";
    redraw(content, figures, () => contentOf(figures, query.get("by")));
    await sleep(figures.isBehind ? 500 : REFRESH_MS, signal);
  }
};
