// Works out what a column of typed text means. A column is read one way throughout, or else refused as ambiguous.

export type Cell = string | number | null;
export type ColumnType = "number" | "date" | "text";

export interface Hints {
  /** Which mark begins a number's decimals. */
  decimal?: "point" | "comma";
  /** Whether 01/02/2024 begins with its day or its month. */
  dates?: "dmy" | "mdy";
}

export interface Column {
  type: ColumnType;
  values: Cell[];
  /** What its type and values do not show. */
  note?: string;
}

/** One way to read a cell. It gives nothing if the cell cannot be read that way. */
type Reader = (text: string) => Cell | undefined;

const MISSING = /^(?:|-|–|n\/a|na|nan|null|#n\/a|#(?:div\/0|value|ref|num|null)!|#name\?)$/i;
const UNIT =
  /R\$|[\p{Sc}%]|(?<!\p{L})(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NOK|SEK|DKK|PLN|BRL|kr\.?|zł)(?!\p{L})/gu;
const SPACED_UNIT = /* @__PURE__ */ new RegExp(` ?(?:${UNIT.source}) *`, "gu");
/** A telephone number, or a code such as 12E3. */
const CODE = /^\+\d{8,}$|^\d+E\d+$/;
const LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "nb", "sv", "da"];

let months: Map<string, number> | undefined;

/** The month, from 1, that a word names or shortens. */
function monthOf(word: string): number | undefined {
  months ??= new Map(
    LANGUAGES.flatMap((language) => {
      const { format } = new Intl.DateTimeFormat(language, { month: "long", timeZone: "UTC" });
      return Array.from({ length: 12 }, (_, index) => {
        const name = format(Date.UTC(2000, index)).toLowerCase();
        const spellings = [name, name.slice(0, 4), name.slice(0, 3)];
        return spellings.map((spelling) => [spelling, index + 1] as const);
      }).flat();
    }),
  );
  return months.get(word);
}

/** Full-width forms only. All of NFKC would make 10² into 102. */
const plainDigits = (text: string) => text.replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"));

function numberReader(point: string, groups: string): Reader {
  // A leading zero makes a code, and past 15 digits a number would lose some.
  const shape = new RegExp(
    `^[+-]?(?:(?:0|[1-9]\\d{0,14}|[1-9]\\d{0,2}(?:[${groups} ']\\d{2,3}){0,3}[${groups} ']\\d{3})(?:[${point}]\\d+)?|[${point}]\\d+)(?:e[+-]?\\d+)?$`,
    "i",
  );
  return (text) => {
    const bare = plainDigits(text)
      .replace(SPACED_UNIT, "")
      .replace("−", "-")
      .replace("’", "'")
      .replace(/^\((.*)\)$|^(.*\d)-$/, "-$1$2");
    if (bare === "-" && text.match(UNIT)) return 0; // as accountants write it
    return shape.test(bare) && !CODE.test(text)
      ? Number(bare.replace(new RegExp(`[${groups} ']`, "g"), "").replace(",", "."))
      : undefined;
  };
}

function dateReader(order: "dmy" | "mdy"): Reader {
  return (text) => {
    const [, day = "", hours, minutes, seconds = "00", half] =
      /^(.*?)(?:(?:T|,? )(\d\d?):(\d\d)(?::(\d\d))?(?:\.0+)? ?([ap]m)?)?$/i.exec(plainDigits(text)) ?? [];
    const words = day
      .toLowerCase()
      .replace(/(?<=\d)(?:st|nd|rd|th)\b/, "")
      .split(/[ ,./-]+/)
      .filter((word) => word && word !== "de");
    if (words.length !== 3) return undefined;
    const named = words.findIndex(monthOf);
    const numbers = words.filter((_, index) => index !== named);
    if (!numbers.every((word) => /^\d+$/.test(word))) return undefined;
    if (named >= 0) numbers.splice(1, 0, `${monthOf(words[named] ?? "")}`);
    const [first = "", second = "", third = ""] = numbers;
    const [y, m, d] =
      first.length === 4
        ? [first, second, third]
        : named >= 0 || order === "dmy"
          ? [third, second, first]
          : [third, first, second];
    // Without a year of four digits, "1.2.10" is more likely a version.
    if (y.length !== 4 && (y.length !== 2 || (named < 0 && !/\/|\d\d\.\d\d\./.test(day)))) return undefined;
    const year = y.length === 4 ? Number(y) : Number(y) + (Number(y) < 70 ? 2000 : 1900);
    const date = new Date(Date.UTC(year, Number(m) - 1, Number(d)));
    if (date.getUTCMonth() !== Number(m) - 1 || date.getUTCDate() !== Number(d)) return undefined;
    const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
    const time = hours === undefined ? "" : ` ${`${hour}`.padStart(2, "0")}:${minutes}:${seconds}`;
    return date.toISOString().slice(0, 10) + (time === " 00:00:00" ? "" : time);
  };
}

const KINDS = /* @__PURE__ */ (() =>
  [
    {
      type: "number",
      hint: "decimal",
      readers: { point: numberReader(".", ","), comma: numberReader(",", ".") },
    },
    { type: "date", hint: "dates", readers: { dmy: dateReader("dmy"), mdy: dateReader("mdy") } },
  ] as const)();

export const DECIMAL_MARKS = ["point", "comma"] as const;

export const numberIn = (cell: Cell, mark: (typeof DECIMAL_MARKS)[number]) =>
  (typeof cell === "string" ? KINDS[0].readers[mark](cell) : (cell ?? undefined)) as number | undefined;

/** The currencies and percent signs that a column's cells are written with. */
const unitsIn = (cells: readonly Cell[]) => [
  ...new Set(cells.flatMap((cell) => (typeof cell === "string" && cell.match(UNIT)) || [])),
];

export const isValue = (text: string) =>
  KINDS.some(({ readers }) => Object.values<Reader>(readers).some((read) => read(text) !== undefined));

/** Each way in which the whole column can be read, by the name of its hint. A cell that is a number already stays one. */
function readingsOf(
  cells: readonly Cell[],
  readers: Record<string, Reader>,
  type: ColumnType,
): Map<string, Cell[]> {
  const readings = Object.entries(readers).map(([name, read]) => {
    const values = cells.map((cell) =>
      typeof cell === "string"
        ? MISSING.test(cell)
          ? null
          : read(cell)
        : cell === null || type === "number"
          ? cell
          : undefined,
    );
    return [name, values] as const;
  });
  return new Map(
    readings.filter(
      (reading): reading is [string, Cell[]] =>
        !reading[1].includes(undefined) && reading[1].some((value) => value !== null),
    ),
  );
}

/** Reads columns together, since one that can be read only one way shows how the others are meant. */
export function readColumns(
  names: readonly string[],
  columns: readonly (readonly Cell[])[],
  hints: Hints,
): Column[] {
  const found = KINDS.map(({ type, hint, readers }) => {
    const readings = columns.map((cells) => readingsOf(cells, readers, type));
    const shown = new Set(readings.flatMap((ways) => (ways.size === 1 ? [...ways.keys()] : [])));
    return {
      type,
      hint,
      readings,
      preferred: hints[hint] ?? (shown.size === 1 ? [...shown][0] : undefined),
      choices: Object.keys(readers),
    };
  });

  return columns.map((cells, column): Column => {
    const name = names[column];
    const asText = (cause?: string): Column => ({
      type: "text",
      values: cells.map((cell) => (cell === "" || cell === null ? null : `${cell}`)),
      note: cause && `${name} is text, since ${cause}.`,
    });
    if (cells.length && cells.every((cell) => cell === null))
      return {
        ...asText(),
        note: `${name} is empty. If it holds formulas, save it from a spreadsheet program.`,
      };

    for (const { type, hint, readings, preferred, choices } of found) {
      const ways = readings[column] as Map<string, Cell[]>;
      const [first, second] = ways.values();
      if (!first) continue;
      const units = type === "number" ? unitsIn(cells) : [];
      if (units[0] === "%" && first.some((value, index) => value && !`${cells[index]}`.includes("%")))
        units.push("plain numbers");
      if (units.length > 1) return asText(`it mixes ${units.join(" and ")}`);
      const row = second ? first.findIndex((value, index) => value !== second[index]) : -1;
      const values = row < 0 ? first : ways.get(preferred ?? "");
      if (values) return { type, values, note: units[0] && `${name} is in ${units[0].replace(".", "")}.` };
      throw new Error(
        `"${cells[row]}" in the column ${name} could be ${first[row]} or ${second?.[row]}. Set ${hint} to ${choices.join(" or ")}.`,
      );
    }
    return asText(whyText(cells));
  });
}

/** For a column of text that is mostly numbers or dates: what keeps it from being those. */
function whyText(cells: readonly Cell[]): string | undefined {
  const filled = cells.filter((cell) => cell !== null && !MISSING.test(`${cell}`)).map(String);
  const odd = filled.filter((text) => !isValue(text));
  const [first] = odd;
  if (first === undefined) return filled.length ? "its cells are not all written in one way" : undefined;
  const isNotable = odd.length <= filled.length / 2 && !/^\d+$/.test(first);
  return isNotable ? `"${first.slice(0, 40)}" is no number or date` : undefined;
}
