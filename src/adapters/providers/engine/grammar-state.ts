// Follows a text through a grammar, to find what the grammar forces next. It reads the GBNF that we write.

/** One character, one of a class, a named rule or a group, or an item that repeats. `source` is its GBNF. */
type Item = { source: string } & (
  | { char: string }
  | { chars: RegExp }
  | { choices(): readonly Item[][] }
  | { item: Item; min: number; max: number }
);

/** What is left to match, on one path through the grammar. `undefined` is the end. */
type Path = { item: Item; rest: Path } | undefined;

const TOKEN = /"(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|[\w-]+|\{\d+(?:,\d*)?\}|\S/g;
const REPEATS: Record<string, string> = { "?": "{0,1}", "*": "{0,}", "+": "{1,}" };
/** Beyond this, following the grammar would cost more than the forced tokens save. */
const MAX_PATHS = 1000;

/** The GBNF that matches exactly `text`. */
export const literal = (text: string) =>
  JSON.stringify(text).replace(/\\[\\bf]/g, (found) => CONTROLS[found] ?? found);
const CONTROLS: Record<string, string> = { "\\b": "\\u0008", "\\f": "\\u000c" };

function repeated(item: Item, min: number, max: number): Item {
  return { item, min, max, source: `${item.source}{${min},${Number.isFinite(max) ? max : ""}}` };
}

/** Takes tokens up to the end of a group. */
function parse(tokens: string[], rules: ReadonlyMap<string, Item[][]>): Item[][] {
  const choices: Item[][] = [[]];
  for (let token = tokens.shift(); token && token !== ")"; token = tokens.shift()) {
    const [items, source] = [choices.at(-1) as Item[], REPEATS[token] ?? token];
    if (token === "|") choices.push([]);
    else if (token === "(") {
      const inner = parse(tokens, rules);
      const written = inner.map((own) => own.map((item) => item.source).join(" ") || '""');
      items.push({ choices: () => inner, source: `(${written.join(" | ")})` });
    } else if (source[0] === "{") {
      const [min = "", max = min] = source.slice(1, -1).split(",");
      items.push(repeated(items.pop() as Item, Number(min), max ? Number(max) : Number.POSITIVE_INFINITY));
    } else if (source[0] === '"') {
      const chars = [...(JSON.parse(source) as string)].map((char) => ({ char, source: literal(char) }));
      items.push({ choices: () => [chars], source });
    } else if (source[0] === "[") items.push({ chars: new RegExp(source, "u"), source });
    else items.push({ choices: () => rules.get(source) ?? [], source });
  }
  return choices;
}

function sourceOf(path: Path): string {
  const sources: string[] = [];
  for (let at = path; at; at = at.rest) sources.push(at.item.source);
  return sources.join(" ") || '""';
}

/** The paths that `path` stands for, each of which begins with a character or has ended. */
function opened(path: Path): Path[] {
  if (!path) return [path];
  const { item, rest } = path;
  if ("choices" in item)
    return item
      .choices()
      .flatMap((items) => opened(items.reduceRight<Path>((rest, item) => ({ item, rest }), rest)));
  if (!("min" in item)) return [path];
  const again =
    item.max > 1 ? { item: repeated(item.item, Math.max(item.min - 1, 0), item.max - 1), rest } : rest;
  return [...(item.max ? opened({ item: item.item, rest: again }) : []), ...(item.min ? [] : opened(rest))];
}

const takes = (item: Item, char: string) =>
  "char" in item ? item.char === char : "chars" in item && item.chars.test(char);

export class GrammarState {
  private constructor(
    /** All rules but the root. */
    private readonly rules: string,
    private readonly paths: readonly Path[],
  ) {}

  /** Each rule must be on a line of its own, and none may lead back to itself without a character. */
  static of(grammar: string): GrammarState {
    const lines = grammar.split("\n").filter(Boolean);
    const rules = new Map<string, Item[][]>();
    for (const line of lines) {
      const at = line.indexOf(" ::= ");
      rules.set(line.slice(0, at), parse(line.slice(at + " ::= ".length).match(TOKEN) ?? [], rules));
    }
    const item = { choices: () => rules.get("root") ?? [], source: "root" };
    return new GrammarState(
      lines.filter((line) => !line.startsWith("root ")).join("\n"),
      opened({ item, rest: undefined }),
    );
  }

  /** The state after `text`. There is none if the grammar does not allow it. */
  after(text: string): GrammarState | undefined {
    let { paths } = this;
    for (const char of text) {
      const taking = paths.filter((path) => path && takes(path.item, char));
      const distinct =
        taking.length > 1
          ? [...new Map(taking.map((path) => [sourceOf(path?.rest), path])).values()]
          : taking;
      paths = distinct.flatMap((path) => opened(path?.rest));
      if (!paths.length || paths.length > MAX_PATHS) return undefined;
    }
    return new GrammarState(this.rules, paths);
  }

  /** The text that must come next. */
  get forced(): string {
    let text = "";
    for (let state: GrammarState | undefined = this; state; ) {
      const [char, ...others] = new Set(
        state.paths.map((path) => (path && "char" in path.item ? path.item.char : "")),
      );
      if (!char || others.length) break;
      text += char;
      state = state.after(char);
    }
    return text;
  }

  /** Whether nothing more may come. */
  get hasEnded(): boolean {
    return this.paths.every((path) => !path);
  }

  /** A grammar for what is left. */
  get grammar(): string {
    return `root ::= ${[...new Set(this.paths.map(sourceOf))].join(" | ")}\n${this.rules}\n`;
  }
}
