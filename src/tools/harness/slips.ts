// Tries the small slips that cause many bugs, such as > for >=. A small model rarely sees one, and code can try dozens.
import { callIn } from "./example.js";
import type { Job } from "./job.js";
import type { Line } from "./listing.js";
import { numbersIn } from "./names.js";
import { inQuotes } from "./trial.js";

const [MOST_VARIANTS, MOST_NAMES] = [80, 4];
const [SECONDS, CPU_SECONDS_EACH] = [45, 10];
/** The members of each group are taken for one another. The likelier groups come first. */
const MIX_UPS = [
  "< <=",
  "> >=",
  "== !=",
  "=== !==",
  "&& ||",
  "and or",
  "+ -",
  "+= -=",
  "true false",
  "True False",
  "min max",
  "Min Max",
  "floor ceil round",
  "Floor Ceil Round",
  "any all",
  "some every",
  "< >",
  "<= >=",
  "* /",
].map((group) => group.split(" "));
/** Strings and comments are matched so that nothing in them is. */
const TOKEN =
  /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\s(?:\/\/|#) .*|(?<![\w)\]] ?)-?\d+(?![\w.])|[\w.]*\d\.\d+|\w+|!(?=[\w(])|[-+*/<>=!&|]+/g;

/** What a token may have been meant as, each with its rank among the guesses. */
function guessesFor(
  token: string,
  given: readonly string[],
  called: readonly string[],
): [text: string, rank: number][] {
  // A text that was copied from the function next door, where this one's name belongs.
  if (/^(["'])\w+\1$/.test(token)) return called.map((name) => [token[0] + name + token[0], 8]);
  if (token === "!" || token === "not") return [["", MIX_UPS.length / 2]];
  if (!/^-?\d+$/.test(token))
    return MIX_UPS.flatMap((group, rank) =>
      group.includes(token)
        ? group.flatMap((other): [string, number][] => (other === token ? [] : [[other, rank]]))
        : [],
    );
  const value = Number(token);
  const near = [
    value + 1,
    value - 1,
    ...(Math.abs(value) === 1 ? [-value] : []),
    ...given.filter((own) => own.length === token.length && own.length > 1).map(Number),
  ];
  const far = value < 10 ? [] : [value + 10, value - 10, value * 10, value / 10].filter(Number.isInteger);
  return [
    ...near.map((own): [string, number] => [`${own}`, 5]),
    ...far.map((own): [string, number] => [`${own}`, 12]),
  ];
}

/** The lines with one token changed, the likeliest first. */
export function variantsOf(lines: readonly Line[], request: string): Line[] {
  const given = numbersIn(request).filter((number) => !number.includes("."));
  const called =
    callIn(request)
      ?.match(/(?<=\.)[a-z]\w+/gi)
      ?.slice(0, MOST_NAMES) ?? [];
  const variants = lines.flatMap((line, order) =>
    [...line.text.matchAll(TOKEN)].flatMap(({ 0: token, index }) =>
      guessesFor(token, given, called).map(([guess, rank]) => ({
        line: {
          ...line,
          text:
            line.text.slice(0, index) +
            guess +
            line.text.slice(index + token.length + Number(token === "not")),
        },
        rank: rank + order / 4,
        isSame: guess === token,
      })),
    ),
  );
  const sorted = variants.filter(({ isSame }) => !isSame).sort((a, b) => a.rank - b.rank);
  return [...new Map(sorted.map(({ line }) => [JSON.stringify(line), line])).values()].slice(
    0,
    MOST_VARIANTS,
  );
}

/** Whether a variant only moves a boundary, as from > to >=. Moving the limit by one passes the same check, and is rarely meant. */
export function isBoundary(variant: Line, lines: readonly Line[]): boolean {
  const plain = (text: string) => text.replace(/([<>])=/g, "$1");
  return lines.some(
    ({ path, number, text }) =>
      path === variant.path && number === variant.number && plain(text) === plain(variant.text),
  );
}

/** The variants with which `probe` exits with 0. One command tries them all, in a copy of the folder. */
export async function passing(job: Job, variants: readonly Line[], probe: string): Promise<Line[]> {
  if (!variants.length) return [];
  const command = [
    "# Tries small changes, one at a time, in a copy of this folder.",
    `copy=$(mktemp -d) && trap 'rm -rf "$copy"' EXIT || exit 1`,
    `tar cf - --exclude .git --exclude node_modules --exclude .venv --exclude __pycache__ . 2>/dev/null | tar xf - -C "$copy" 2>/dev/null`,
    `[ -d node_modules ] && ln -s "$PWD/node_modules" "$copy/node_modules"; cd "$copy" || exit 1`,
    `export PYTHONDONTWRITEBYTECODE=1; end=$(($(date +%s) + ${SECONDS}))`,
    "try() {",
    // A link in the copy may lead back to the folder.
    `  [ "$(date +%s)" -lt "$end" ] && case "$(cd "$(dirname "$2")" && pwd -P)/" in "$(pwd -P)"/*) mv "$2" .kept ;; *) false ;; esac || return 0`,
    `  { awk -v n="$3" 'NR < n' .kept; printf '%s\\n' "$4"; awk -v n="$3" 'NR > n' .kept; } > "$2"`,
    `  (ulimit -t ${CPU_SECONDS_EACH}; ${probe}) </dev/null >/dev/null 2>&1 && echo "passes $1"`,
    `  mv .kept "$2"`,
    "}",
    ...variants.map(
      ({ path, number, text }, at) => `try ${at} ${inQuotes(`./${path}`)} ${number} ${inQuotes(text)}`,
    ),
  ].join("\n");
  const { text } = await job.call("shell", { command });
  return Array.from(text.matchAll(/^passes (\d+)$/gm)).flatMap(([, at]) => variants[Number(at)] ?? []);
}
