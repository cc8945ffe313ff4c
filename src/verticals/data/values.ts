// The ways in which one cell's text can be a number, a date or a time.

import { type Cell, isFilled, textOf } from "./grid.js";

/** One way to read a cell. It gives nothing if the cell cannot be read that way. */
export type Reader<Value> = (text: string) => Value | undefined;

const MISSING = /^(?:[-–—]+|n\/a|n\.a\.|na|nan|null|#n\/a|#(?:div\/0|value|ref|num|null)!|#name\?)$/i;
const TIME = /^(-?)(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?(?: ?([ap])m)?$/i;
const UNIT =
  /R\$|[\p{Sc}%]|(?<!\p{L})(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NOK|SEK|DKK|PLN|BRL|kr\.?|zł)(?!\p{L})|(?<=\d ?)(?:kg|km|cm|mm|ml|lbs|pcs|kWh|°[CF])$|(?<=\d )[gmlh]$/gu;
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

function numberReader(point: string, groups: string): Reader<number> {
  // A leading zero makes a code, and past 15 digits a number would lose some.
  const shape = new RegExp(
    `^[+-]?(?:(?:0|[1-9]\\d{0,14}|[1-9]\\d{0,2}(?:[${groups} ']\\d{3}|,\\d\\d(?=,)){0,3}[${groups} ']\\d{3})(?:[${point}]\\d+)?|[${point}]\\d+)(?:e[+-]?\\d+)?$`,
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

/** A year of two digits is one of the hundred that begin with `firstYear`. */
export function dateReader(order: "dmy" | "mdy", firstYear: number): Reader<string> {
  return (text) => {
    if (text.length > 60 || !/\d/.test(text)) return undefined;
    const [, day = "", hours, minutes, seconds = "00", half] =
      /^(.*?)(?:(?:T|,? )(\d\d?):(\d\d)(?::(\d\d))?(?:\.0+)? ?([ap]m)?)?$/i.exec(plainDigits(text)) ?? [];
    const words = day
      .toLowerCase()
      .replace(/(?<=\d)(?:st|nd|rd|th)\b/, "")
      .replace(/^(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? /, "")
      .replace(/[年月日]/g, " ")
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
    if (y.length !== 4 && (y.length !== 2 || (named < 0 && !/\/|^\d\d[.-]\d\d[.-]/.test(day))))
      return undefined;
    const year = y.length === 4 ? Number(y) : firstYear + ((Number(y) + 100 - (firstYear % 100)) % 100);
    const date = new Date(Date.UTC(year, Number(m) - 1, Number(d)));
    if (date.getUTCMonth() !== Number(m) - 1 || date.getUTCDate() !== Number(d)) return undefined;
    const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
    if (hour > 23 || Number(minutes) > 59 || Number(seconds) > 59) return undefined;
    const time = hours === undefined ? "" : ` ${`${hour}`.padStart(2, "0")}:${minutes}:${seconds}`;
    return date.toISOString().slice(0, 10) + (time === " 00:00:00" ? "" : time);
  };
}

export const NUMBER_READERS = /* @__PURE__ */ (() => ({
  point: numberReader(".", ","),
  comma: numberReader(",", "."),
}))();
export type DecimalMark = keyof typeof NUMBER_READERS;

export function numberIn(cell: Cell | undefined, mark: DecimalMark): number | undefined {
  if (typeof cell === "string") return NUMBER_READERS[mark](cell);
  return typeof cell === "number" ? cell : cell?.value;
}

/** The date of a spreadsheet's day number, which counts from the end of 1899. */
export function dateOfSerial(serial: number | undefined): string | undefined {
  if (serial === undefined || serial < 61 || serial > 100_000) return undefined;
  return isoOf(Date.UTC(1899, 11, 30) + serial * 86_400_000);
}

/** A moment as SQLite writes it, to the second, and with no time if it is midnight. */
export const isoOf = (time: number) =>
  new Date(Math.round(time / 1000) * 1000)
    .toISOString()
    .replace(/(?:T00:00:00)?\.000Z$/, "")
    .replace("T", " ");

/** A time or a duration, in the unit of its first part: 1:30 is 1.5. */
export function timeIn(text: string): number | undefined {
  const [, sign, first, second, third, fraction = "", half] = TIME.exec(text) ?? [];
  if (first === undefined) return undefined;
  const whole = half ? (Number(first) % 12) + (/p/i.test(half) ? 12 : 0) : Number(first);
  const last = Number(`${third ?? second}${fraction.replace(",", ".")}`);
  return (sign ? -1 : 1) * (whole + (third ? Number(second) / 60 + last / 3600 : last / 60));
}

/** The currencies, percent signs and measures that a cell is written with. */
export const unitsIn = (cell: Cell): string[] => textOf(cell).match(UNIT) ?? [];

/** Whether a cell is empty, or says that it has no value. */
export const isMissing = (cell: Cell | undefined) =>
  !isFilled(cell) || (typeof cell === "string" && MISSING.test(cell));

/** What a cell could be, if it is not just words. */
export function kindOf(cell: Cell | undefined): "number" | "date" | "time" | undefined {
  if (typeof cell !== "string") return isFilled(cell) ? "number" : undefined;
  if (!/[\d\uff10-\uff19]/.test(cell)) return undefined;
  if ((numberIn(cell, "point") ?? numberIn(cell, "comma")) !== undefined) return "number";
  if (dateReader("dmy", 2000)(cell) ?? dateReader("mdy", 2000)(cell)) return "date";
  return TIME.test(cell) ? "time" : undefined;
}
