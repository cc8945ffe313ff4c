import { invalidArgument } from "../errors.js";
import { checkOptions } from "../options.js";
import type { Report, Row } from "./evaluate.js";
import { compare, type Judgement } from "./oracle.js";
import type { Estimate } from "./statistics/intervals.js";

const VERDICTS = { accept: "better", reject: "WORSE", insufficient_data: "not enough data" };
const PLOT = { width: 640, row: 44, margin: 16 };
const STYLE = `:root{color-scheme:light dark;font:15px/1.5 system-ui,sans-serif}body{max-width:62rem;margin:2rem auto;padding:0 1rem}
table{border-collapse:collapse;display:block;overflow-x:auto}td,th{padding:.3rem .9rem .3rem .4rem;border-bottom:1px solid #8884;text-align:left;vertical-align:top}
svg{width:100%;max-width:${PLOT.width}px}text{fill:currentColor;font-size:12px}line{stroke:#8886}.range{stroke:#1a9b86;stroke-width:3}circle{fill:#1a9b86}
pre{white-space:pre-wrap;overflow-wrap:anywhere;min-width:9rem;max-width:24rem;max-height:12rem;overflow:auto;margin:0;font:inherit}
.summary{font-size:1.25rem}.trial{padding:.2rem .5rem;margin-bottom:.2rem;border-radius:4px}.failed{background:#e5484d33}.passed{background:#1a9b8633}`;

const points = (share: number) => (100 * share).toFixed(1);
export const spelled = ({ mean, low, high }: Estimate) =>
  `${points(mean)} (${points(low)} to ${points(high)})`;
const escaped = (text: string) => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
const labelOf = ({ model, harness }: Row) => `${harness} on ${model}`;

/**
 * Turns a report into the cells of a table: a header, and a line for each row. Scores are in points of 100,
 * with their 95% intervals.
 */
export function reportTable({ rows }: Report): string[][] {
  const lines = rows.map(({ model, harness, score, errors, usage, durationMs, judgement }) => [
    model,
    harness,
    score ? spelled(score) : "none",
    `${score?.count ?? 0}`,
    `${errors}`,
    `${usage.inputTokens + usage.outputTokens}${usage.cost ? `, $${usage.cost.toFixed(4)}` : ""}`,
    `${(durationMs / 1000).toFixed(1)} s`,
    judgement
      ? `${VERDICTS[judgement.verdict]}${judgement.difference ? `: ${spelled(judgement.difference)}` : ""} against ${judgement.against}`
      : "",
  ]);
  return [["Model", "Harness", "Score", "Cases", "Errors", "Tokens", "A trial", "Change"], ...lines];
}

/**
 * Says in one sentence which model and harness did best, and whether the cases show that it is better than the
 * next. A report of one row is compared with its baseline.
 */
export function reportSummary({ rows }: Report): string {
  const errors = rows.reduce((sum, row) => sum + row.errors, 0);
  const leftOut =
    errors && rows.some(({ score }) => score)
      ? ` ${errors} ${errors > 1 ? "trials were errors, and have" : "trial was an error, and has"} no score.`
      : "";
  return verdictOn(rows) + leftOut;
}

function verdictOn(rows: readonly Row[]): string {
  const [best, second] = rows
    .filter(({ score }) => score)
    .sort((a, b) => (b.score?.mean ?? 0) - (a.score?.mean ?? 0));
  if (!best?.score) return "There is no score: every trial was an error.";
  const differs = (field: "model" | "harness") => rows.some((row) => row[field] !== best[field]);
  const nameOf = (row: Row) =>
    differs("model") === differs("harness") ? labelOf(row) : differs("model") ? row.model : row.harness;
  const own = `${nameOf(best)} scores ${spelled(best.score)}`;
  const hasBaseline = !second && best.judgement?.against === "baseline";
  if (!second && !hasBaseline)
    return `${own} on ${best.score.count} ${best.score.count === 1 ? "case" : "cases"}.`;

  const { verdict, difference } = second
    ? compare(second.byCase, best.byCase)
    : (best.judgement as Judgement);
  const other = second ? `${nameOf(second)}${rows.length > 2 ? ", the next best" : ""}` : "the baseline";
  if (!difference) return `${own}, but too few cases were scored to compare it with ${other}.`;
  const { mean, low, high, count } = difference;
  const measured = `the difference is ${points(mean)} points on ${count} cases, and with 95% confidence from ${points(low)} to ${points(high)}`;
  if (verdict === "accept") return `${nameOf(best)} is better than ${other}: ${measured}.`;
  if (verdict === "reject")
    return `${nameOf(best)} is ${high < 0 ? "" : "probably "}worse than ${other}: ${measured}.`;
  return `${nameOf(best)} is not shown to be better than ${other}: ${measured}.`;
}

/** Where `victor inspect` is, unless it is given another port. */
export const USUAL_INSPECTOR = "http://127.0.0.1:8766/inspect";

/**
 * Turns a report into one HTML page with tables and charts. The page has no script, and loads nothing. Each trial
 * whose run was kept links to it, in the inspector at the address `inspector`.
 */
export function reportPage(report: Report, options: { inspector?: string } = {}): string {
  checkOptions("reportPage()", options, ["inspector"]);
  const { inspector = USUAL_INSPECTOR } = options;
  if (!/^(?:https?:\/)?\//i.test(inspector))
    throw invalidArgument(`"inspector" is an address such as ${USUAL_INSPECTOR}, not "${inspector}".`);
  const linkTo = (thread?: string) =>
    thread
      ? ` <a href="${escaped(`${inspector}#/threads/${encodeURIComponent(thread)}`)}">Open the run</a>`
      : "";
  const { rows } = report;
  const hasRuns = rows.some(({ trials }) => trials.some(({ thread }) => thread));
  const [header = [], ...lines] = reportTable(report);
  const scores = rows.flatMap((row) => (row.score ? { label: labelOf(row), ...row.score } : []));
  const changes = rows.flatMap(({ judgement, ...row }) =>
    judgement?.difference
      ? { label: `${labelOf(row)}, against ${judgement.against}`, ...judgement.difference }
      : [],
  );
  const byCase = rows.map(({ trials }) => {
    const cells = new Map<string, string>();
    for (const { case: id, score, answer, calls, feedback, error, thread } of trials) {
      const kind = score === 1 ? "passed" : score ? "" : "failed";
      const remark = error?.message ?? feedback;
      const cell = `<div class="trial ${kind}"><b>${score === undefined ? "error" : points(score)}</b>${linkTo(thread)}${shown(answer, calls)}${remark ? `<small>${escaped(remark)}</small>` : ""}</div>`;
      cells.set(id, (cells.get(id) ?? "") + cell);
    }
    return cells;
  });
  const asked = new Map(report.cases?.map((item) => [item.id, item]));
  const cases = [...(byCase[0]?.keys() ?? [])].map((id) => [
    escaped(id),
    shown(asked.get(id)?.input),
    shown(asked.get(id)?.expected, asked.get(id)?.calls),
    ...byCase.map((cells) => cells.get(id) ?? ""),
  ]);

  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'"><title>Evaluation</title><style>${STYLE}</style>
<p class="summary">${escaped(reportSummary(report))}</p><h1>Evaluation</h1><p>Points of 100, with 95% intervals.</p>${table(
    header,
    lines.map((line) => line.map(escaped)),
  )}
${scores.length ? `<h2>Scores</h2>${plot(scores, 0)}` : ""}${changes.length ? `<h2>Changes</h2>${plot(changes, -1)}` : ""}
<h2>Cases</h2>${hasRuns ? "<p>The links to runs work while the inspector is running: <code>victor inspect</code>.</p>" : ""}${table(["Case", "Input", "Expected", ...rows.map(labelOf)], cases)}</html>\n`;
}

/** An answer and any calls, as markup. */
function shown(answer: unknown, calls: readonly { name: string; args?: unknown }[] = []): string {
  const lines = calls.map(({ name, args }) => `${name}(${JSON.stringify(args) ?? ""})`);
  if (answer !== undefined && answer !== "")
    lines.push(typeof answer === "string" ? answer : JSON.stringify(answer));
  return lines.length ? `<pre>${escaped(lines.join("\n"))}</pre>` : "";
}

/** The cells are markup already. */
function table(header: readonly string[], lines: readonly string[][]): string {
  const row = (tag: string, cells: readonly string[]) =>
    `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>\n`;
  return `<table>${row("th", header.map(escaped))}${lines.map((line) => row("td", line)).join("")}</table>`;
}

function plot(estimates: readonly (Estimate & { label: string })[], least: number): string {
  const { width, row, margin } = PLOT;
  const x = (value: number) =>
    margin + ((Math.min(Math.max(value, least), 1) - least) / (1 - least)) * (width - 2 * margin);
  const bottom = estimates.length * row + 4;
  const grid = [0, 1, 2, 3, 4].map((step) => {
    const value = least + (step * (1 - least)) / 4;
    return `<line x1="${x(value)}" x2="${x(value)}" y2="${bottom}"/><text x="${x(value)}" y="${bottom + 16}" text-anchor="middle">${100 * value}</text>`;
  });
  const marks = estimates.map(({ label, mean, low, high }, index) => {
    const y = index * row + 30;
    return `<text x="${margin + 4}" y="${y - 12}">${escaped(label)}</text><line class="range" x1="${x(low)}" x2="${x(high)}" y1="${y}" y2="${y}"/><circle cx="${x(mean)}" cy="${y}" r="5"/>`;
  });
  return `<svg viewBox="0 0 ${width} ${bottom + 24}" role="img" aria-label="The table's intervals">${grid.join("")}${marks.join("")}</svg>`;
}
