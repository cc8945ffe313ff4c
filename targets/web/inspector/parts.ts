// Small pieces that every screen uses.
import { messageOf } from "../../../src/core/errors.js";
import type { Usage } from "../../../src/core/ports/model.js";
import { button, type Child, duration, h, visible } from "../dom.js";

/** A longer text is shown in part until it is asked for, since a page lays out megabytes slowly. */
const SHOWN_CHARS = 20_000;
const NONE = "–";

export const count = (number: number | undefined) =>
  number === undefined ? NONE : Math.round(number).toLocaleString("en");
export const percent = (share: number | undefined) =>
  share === undefined ? NONE : `${Math.round(100 * share)}%`;
export const dollars = (cost: number | undefined) =>
  cost === undefined
    ? NONE
    : `$${cost.toLocaleString("en", cost >= 1 ? { minimumFractionDigits: 2, maximumFractionDigits: 2 } : { maximumSignificantDigits: 3 })}`;
export const when = (at: number) =>
  new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function time(ms: number | undefined): string {
  if (ms === undefined) return NONE;
  if (ms < 120_000) return duration(ms);
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000)} h`;
}

export const cachedShare = ({ inputTokens, cachedTokens }: Usage) =>
  cachedTokens === undefined || !inputTokens ? undefined : cachedTokens / inputTokens;

export function usageLine(usage: Usage): string {
  const [cached, { inputTokens, outputTokens, cost }] = [cachedShare(usage), usage];
  const parts = [
    `${count(inputTokens)} in`,
    cached !== undefined && `${percent(cached)} cached`,
    `${count(outputTokens)} out`,
    !!cost && dollars(cost),
  ];
  return parts.filter(Boolean).join(" · ");
}

export const badge = (text: string, kind = text) =>
  h(`span.badge.${kind.replace(/\W/g, "") || "plain"}`, {}, text);

/** Text as it is, and any other value as JSON. */
export function block(value: unknown): HTMLElement {
  const text = typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");
  const shown = h("pre", { tabIndex: 0 }, visible(text.slice(0, SHOWN_CHARS)));
  if (text.length <= SHOWN_CHARS) return shown;
  const more = button(`Show all ${count(text.length)} characters`, () => {
    shown.textContent = visible(text);
    more.remove();
  });
  return h("div", {}, shown, more);
}

export function table(header: readonly string[], rows: readonly Child[][]): HTMLTableElement {
  const head = h("tr", {}, ...header.map((name) => h("th", { scope: "col" }, name)));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, ...rows.map(tableRow)));
}

export const tableRow = (cells: readonly Child[]) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell)));

export const field = (label: string, control: HTMLElement) => h("label", {}, h("span", {}, label), control);

/** Values with their labels. */
export type Choices = readonly (readonly [string, string])[];

/** A `value` that is not among the choices is added. */
export function offer(
  list: HTMLSelectElement,
  choices: Choices,
  value: string | null | undefined,
): HTMLSelectElement {
  const all = value && !choices.some(([own]) => own === value) ? [...choices, [value, value]] : choices;
  list.replaceChildren(...all.map(([own, label]) => h("option", { value: own }, label)));
  return Object.assign(list, value ? { value } : { selectedIndex: 0 });
}

export const select = (name: string, choices: Choices, value?: string | null) =>
  offer(h("select", { name }), choices, value);

/** A form whose button waits for `submit`, and which shows what that returns or throws. */
export function form(
  action: string,
  submit: () => Promise<string | void>,
  ...fields: Child[]
): HTMLFormElement {
  const [send, outcome] = [h("button.primary", {}, action), h("p.outcome", { role: "status" })];
  async function onsubmit(event: Event): Promise<void> {
    event.preventDefault();
    send.disabled = true;
    const [text, hasFailed] = await submit().then(
      (said) => [said ?? "", false] as const,
      (error) => [messageOf(error), true] as const,
    );
    outcome.textContent = text;
    outcome.classList.toggle("failed", hasFailed);
    send.disabled = false;
  }
  return h("form.stack", { onsubmit }, ...fields, h("div", {}, send), outcome);
}
