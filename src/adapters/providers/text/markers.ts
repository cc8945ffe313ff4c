import escapeRegExp from "escape-string-regexp";
import { getOrCreate } from "../../../core/get-or-create.js";
import type { ToolSpec } from "../../../core/ports/model.js";
import { CallReader } from "./call-reader.js";
import { commonMarkup } from "./common-markup.js";
import type { Markup } from "./markup.js";
import { some, triggerOf } from "./patterns.js";
import type { WrittenCalls } from "./written-calls.js";

/** What matters in any reply: lines, Markdown's code, bare JSON, and the tokens of gpt-oss's harmony format. */
const ALWAYS = String.raw`[\n{]|${"`"}+|~{3,}|<\|\w{1,10}\|>|\[(?=\s{0,8}\{)`;
const UNFINISHED = /^(?:<\|\w{0,10}\|?|\[\s{0,8}|`+|~+)$/;

const [NONE, learnt] = [
  { thinking: [], fillers: [], endings: [], calls: [] },
  new WeakMap<Markup, Markers>(),
];

/** The markers of a model's own markup, if that is known, and of the common forms. */
export const markersOf = (own: Markup = NONE) =>
  getOrCreate(learnt, own, () => new Markers([own, commonMarkup()]));

export class Markers {
  readonly thinking: Markup["thinking"];
  readonly opensThinking: ReadonlySet<string>;
  readonly closesThinking: ReadonlySet<string>;
  readonly fillers: ReadonlySet<string>;
  readonly opensCall: ReadonlySet<string>;
  readonly opensEnding: ReadonlySet<string>;
  /** Matches the first character of any marker. */
  readonly mayBegin: RegExp;
  readonly #readers: readonly CallReader[];
  readonly #ending: RegExp;
  readonly #pattern: RegExp;
  readonly #starts = new Set<string>();
  readonly #longest: number;

  constructor(markups: readonly Markup[]) {
    const thinking = markups.flatMap((markup) => markup.thinking);
    const endings = markups.flatMap((markup) => markup.endings);
    this.#readers = markups.flatMap(({ calls }) => calls.map((syntax) => new CallReader(syntax)));
    this.thinking = thinking;
    this.opensThinking = new Set(thinking.map(([open]) => open));
    this.closesThinking = new Set(thinking.map(([, close]) => close));
    this.fillers = new Set(markups.flatMap((markup) => markup.fillers));
    this.opensCall = new Set(this.#readers.flatMap((reader) => reader.triggers));
    this.opensEnding = new Set(endings.map(triggerOf));
    this.#ending = new RegExp(`^(?:${endings.map(some).join("|")})\\s*$`);

    const all = [this.opensThinking, this.closesThinking, this.fillers, this.opensCall, this.opensEnding]
      .flatMap((markers) => [...markers].filter(Boolean))
      .sort((a, b) => b.length - a.length);
    for (const marker of all)
      for (let end = 1; end < marker.length; end++) this.#starts.add(marker.slice(0, end));
    this.#longest = all[0]?.length ?? 0;
    this.#pattern = new RegExp([...all.map((marker) => escapeRegExp(marker)), ALWAYS].join("|"));
    this.mayBegin = new RegExp(`[\\n{\`~<[${escapeRegExp(all.map((marker) => marker[0]).join(""))}]`);
  }

  /** The first marker in `text`. Unless the text is complete, one that more text could change is not found yet. */
  find(text: string, isComplete: boolean): { marker: string; index: number } {
    const { 0: marker, index } = this.#pattern.exec(text) ?? { 0: "", index: text.length };
    for (
      let at = Math.max(0, text.length - this.#longest);
      !isComplete && at <= index && at < text.length;
      at++
    ) {
      const end = text.slice(at);
      if (this.#starts.has(end) || UNFINISHED.test(end)) return { marker: "", index: at };
    }
    return { marker, index };
  }

  isEnding = (text: string) => this.#ending.test(text);

  /** The calls that `text` begins with, in the first syntax that fits. If none does, `rest` is what none has scanned. */
  readCalls(marker: string, text: string, tools: readonly ToolSpec[]): WrittenCalls {
    let rest = text;
    for (const reader of this.#readers.filter(({ triggers }) => triggers.includes(marker))) {
      const found = reader.read(text, tools);
      if (found.calls.length) return found;
      if (found.rest.length < rest.length) rest = found.rest;
    }
    return { calls: [], rest };
  }
}
