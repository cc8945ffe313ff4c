import { sleep } from "../../../src/core/async.js";
import type { FiguresOverTime } from "../../../src/core/inspect/figures.js";
import type { FoundThread, FoundThreads } from "../../../src/core/inspect/find.js";
import type { Standing } from "../../../src/core/inspect/index/catch-up.js";
import { button, h } from "../dom.js";
import {
  badge,
  type Choices,
  count,
  dollars,
  field,
  offer,
  percent,
  select,
  table,
  tableRow,
  when,
} from "./parts.js";
import { attempt, filledIn, type Screen, setTitle, threadLink } from "./screen.js";
import { read } from "./server.js";

const PAGE = 50;
const HEADER = ["Thread", "Status", "Changed", "Models", "Tools", "Turns", "Tokens", "Cached", "Cost"];
const ANY = ["", "Any"] as const;
const pairs = (names: readonly string[]) => [ANY, ...names.map((name) => [name, name] as const)];

function cellsOf({
  thread,
  title,
  status,
  updatedAt,
  models,
  tools,
  errors,
  marks,
  figures,
  isTrial,
  owner,
}: FoundThread) {
  const badges = [
    thread.startsWith("fork-") && isTrial && badge("fork", "trial"),
    marks.good > 0 && badge("good"),
    marks.bad > 0 && badge("bad"),
    ...errors.map((code) => badge(code, status === "failed" ? status : "plain")),
  ];
  return [
    h(
      "div.named",
      {},
      h("a", { href: threadLink(thread), dir: "auto" }, title || thread),
      h("small", {}, [title && thread, owner && `owner ${owner}`].filter(Boolean).join(" · ")),
    ),
    h("div.badges", {}, badge(status), ...badges),
    when(updatedAt),
    h("div.names", {}, models.join(", ")),
    h("div.names", {}, tools.join(", ")),
    count(figures.turns),
    count(figures.inputTokens + figures.outputTokens),
    percent(figures.cacheHitRate),
    dollars(figures.cost),
  ];
}

async function namesOf(by: string): Promise<string[]> {
  return (await read<FiguresOverTime>(`figures?span=all&by=${by}`)).series
    .flatMap(({ name }) => name ?? [])
    .sort();
}

export const listScreen: Screen = async ({ root, query, signal }) => {
  setTitle("Threads");
  const input = (name: string, more = {}) => h("input", { name, value: query.get(name) ?? "", ...more });
  const choice = (name: string, choices: Choices) => select(name, choices, query.get(name));
  const [models, tools] = [choice("model", [ANY]), choice("tool", [ANY])];
  const filters = h(
    "form.filters",
    { role: "search", onsubmit: (event) => event.preventDefault() ?? apply(), onchange: () => apply() },
    field("Text", input("text", { type: "search", placeholder: "Words or an id" })),
    field("Status", choice("status", pairs(["running", "paused", "done", "stopped", "failed"]))),
    field("Model", models),
    field("Tool", tools),
    field("Errors", choice("error", [ANY, ["any", "Had an error"], ["tool_failed", "A tool failed"]])),
    field("Marked", choice("mark", pairs(["good", "bad"]))),
    field(
      "Forks and evaluations",
      choice("trials", [
        ["", "Hidden"],
        ["shown", "Shown"],
      ]),
    ),
    field("Owner", input("owner", { size: 10 })),
    field("Costs at least, $", input("minCost", { type: "number", min: "0", step: "any" })),
    h("button", {}, "Filter"),
  );
  const [rows, status] = [table(HEADER, []), h("p.soft", { role: "status" })];
  const body = rows.tBodies[0] as HTMLElement;
  const more = Object.assign(
    button("Show more", () => attempt(() => load(search), signal)),
    { hidden: true },
  );
  root.append(h("h1", {}, "Threads"), filters, h("div.wide.threads", {}, rows), status, more);

  let search: { query: URLSearchParams; after?: string };
  function apply(): Promise<void> {
    const wanted = filledIn(filters);
    search = { query: wanted };
    history.replaceState(null, "", `#/threads${wanted.size ? `?${wanted}` : ""}`);
    return attempt(() => load(search), signal);
  }

  /** Adds a page of threads. While the index is behind, a page that is not full is read again. */
  async function load(own: typeof search): Promise<void> {
    more.hidden = true;
    for (let added = 0; ; ) {
      const asked = new URLSearchParams([
        ...own.query,
        ["limit", `${PAGE - added}`],
        ...(own.after ? [["after", own.after]] : []),
      ]);
      const { threads, next, reached, isBehind, threadsRead } = await read<FoundThreads & Standing>(
        `threads?${asked}`,
      );
      if (signal.aborted || own !== search) return;
      if (!own.after) body.replaceChildren();
      body.append(...threads.map((thread) => tableRow(cellsOf(thread))));
      [own.after, added] = [next, next ? added + threads.length : 0];
      if (added >= PAGE || (!next && !isBehind)) break;
      status.textContent = next
        ? `Searching, and back at ${when(reached ?? 0)}…`
        : `Still reading the store: ${count(threadsRead)} threads so far…`;
      if (!next) await sleep(500, signal);
    }
    status.textContent = body.children.length
      ? ""
      : own.query.size
        ? "No thread fits these filters."
        : "There are no threads yet.";
    more.hidden = !own.after;
  }

  void apply();
  for (const own of [models, tools]) {
    const names = await namesOf(own.name);
    offer(own, pairs(names), own.value);
  }
};
