// Works out what a column means. A column is read one way throughout, or else refused as ambiguous.

import { holdsCodes, versionLikeIn } from "./codes.js";
import { type Cell, someOf, textOf } from "./grid.js";
import type { TableOptions } from "./options.js";
import { dateOfSerial, dateReader, isMissing, kindOf, numberIn, timeIn, unitsIn } from "./values.js";
import { centuryOf } from "./years.js";

export type Value = string | number | null;
export type ColumnType = "number" | "date" | "time" | "text";

export interface Column {
  type: ColumnType;
  values: Value[];
  /** Whether it is text that holds numbers or dates too, and so neither adds up nor sorts as they would. */
  isMixed?: boolean;
  /** What its type and values do not show. */
  notes: string[];
}

/** A column as the file has it. */
interface Source {
  name: string;
  cells: readonly Cell[];
  /** The number of each cell's row. */
  rows: readonly number[];
  /** The type that the caller chose. */
  wanted?: "text" | "number" | "date";
}

/** A column's values under one convention, with `undefined` for each cell that does not follow it. */
type Reading = (Value | undefined)[];

interface Kind {
  type: "number" | "date";
  option: "decimal" | "dates";
  ways: readonly string[];
  reader(way: string, firstYear?: number): (cell: Cell) => Value | undefined;
}

const KINDS: Kind[] = [
  {
    type: "number",
    option: "decimal",
    ways: ["point", "comma"],
    reader: (way) => (cell) => numberIn(cell, way as "point" | "comma"),
  },
  {
    type: "date",
    option: "dates",
    ways: ["dmy", "mdy"],
    reader(way, firstYear = 2000) {
      const read = dateReader(way as "dmy" | "mdy", firstYear);
      return (cell) => (typeof cell === "string" ? read(cell) : undefined);
    },
  },
];

const DATE_NAME =
  /^(?:day|born|dob|due|start|end|created|updated)$|^date_|(?:^|_)(?:date|dato|fecha)$|datum$|_(?:at|on)$/;

const placeOf = ({ name, cells, rows }: Source, index: number) =>
  `"${textOf(cells[index]).slice(0, 40)}" in row ${rows[index]} of the column ${name}`;
const typesOption = ({ name }: Source, type: string) => `types to {"${name}": "${type}"}`;

/** Reads columns together, since one that can be read only one way shows how the others are meant. */
export function readColumns(
  names: readonly string[],
  columns: readonly (readonly Cell[])[],
  rows: readonly number[],
  options: TableOptions,
): Column[] {
  const types = new Map(
    Object.entries(options.types ?? {}).map(([name, type]) => [name.toLowerCase(), type]),
  );
  const unknown = [...types.keys()].find((name) => !names.includes(name));
  if (unknown) throw new Error(`types names "${unknown}", but the columns are: ${names.join(", ")}.`);
  const sources = names.map((name, index): Source => {
    const cells = columns[index] ?? [];
    const isCode =
      holdsCodes(name, cells) && !cells.some((cell) => /^\d\d?\.\d\d?\.\d{4}$/.test(textOf(cell)));
    const wanted = types.get(name) ?? (isCode ? "text" : undefined);
    const withDates = (cell: Cell) =>
      dateOfSerial(numberIn(cell, "point") ?? numberIn(cell, "comma")) ?? cell;
    return { name, cells: wanted === "date" ? cells.map(withDates) : cells, rows, wanted };
  });

  const found = KINDS.map((kind) => {
    const readings = sources.map((source) => readingsOf(source, kind));
    const shown = new Set(readings.flatMap((ways) => (ways.size === 1 ? [...ways.keys()] : [])));
    return {
      kind,
      readings,
      preferred: options[kind.option] ?? (shown.size === 1 ? [...shown][0] : undefined),
    };
  });

  return sources.map((source, index) => {
    for (const { kind, readings, preferred } of found) {
      const ways = readings[index] as Map<string, Reading>;
      if (!ways.size) continue;
      const way = chosenWay(source, kind, ways, preferred);
      const reading = ways.get(way) as Reading;
      return kind.type === "number"
        ? asNumbers(source, reading)
        : asDates(source, reading, (firstYear) => kind.reader(way, firstYear), options.firstYear);
    }
    return asTimes(source) ?? asText(source);
  });
}

/** Each way in which the whole column can be read. For a type that the caller chose, those that read the most cells. */
function readingsOf({ cells, wanted }: Source, kind: Kind): Map<string, Reading> {
  if (wanted && wanted !== kind.type) return new Map();
  const readings = kind.ways.map((way) => {
    const read = kind.reader(way);
    const values: Reading = [];
    for (const cell of cells) {
      values.push(isMissing(cell) ? null : read(cell));
      if (!wanted && values.at(-1) === undefined) return { way, values, count: 0 };
    }
    return { way, values, count: values.filter((value) => value !== null && value !== undefined).length };
  });
  const most = Math.max(1, ...readings.map(({ count }) => count));
  return new Map(readings.filter(({ count }) => count === most).map(({ way, values }) => [way, values]));
}

function chosenWay(
  source: Source,
  kind: Kind,
  ways: Map<string, Reading>,
  preferred: string | undefined,
): string {
  const [first = [], second] = ways.values();
  const at = second ? first.findIndex((value, index) => value !== second[index]) : -1;
  if (at < 0) return [...ways.keys()][0] as string;
  if (preferred) return preferred;
  throw new Error(
    `${placeOf(source, at)} could be ${first[at] ?? "text"} or ${second?.[at] ?? "text"}. Set ${kind.option} to ${kind.ways.join(" or ")}.`,
  );
}

/** Makes NULL of the cells that have no value of the type, and says which they were. */
function typed({ name, cells, rows }: Source, type: ColumnType, reading: Reading, notes: string[]): Column {
  const emptied = [...cells.keys()].filter(
    (index) => cells[index] !== null && (reading[index] ?? null) === null,
  );
  const listed = emptied.map((index) => `${rows[index]} ("${textOf(cells[index]).slice(0, 20)}")`);
  return {
    type,
    values: reading.map((value) => value ?? null),
    notes: listed.length ? [...notes, `${name} is NULL in row ${someOf(listed)}.`] : notes,
  };
}

function asNumbers(source: Source, reading: Reading): Column {
  const { name, cells, wanted } = source;
  const units = [
    ...new Set(cells.flatMap((cell, index) => (reading[index] === undefined ? [] : unitsIn(cell)))),
  ];
  if (units[0] === "%" && reading.some((value, index) => value && !textOf(cells[index]).includes("%")))
    units.push("plain numbers");
  if (units.length > 1 && !wanted) return mixed(source, `it mixes ${units.join(" and ")}`);
  const serial = reading.findIndex((value) => value !== null);
  const isDayNumber = (value: Value | undefined) =>
    value === null || (Number(value) > 10_000 && Number(value) < 60_000);
  if (!wanted && !units.length && DATE_NAME.test(name) && reading.every(isDayNumber))
    throw new Error(
      `${placeOf(source, serial)} could be a number or a spreadsheet's day number for ${dateOfSerial(reading[serial] as number)}. Set ${typesOption(source, "date")}, or to "number".`,
    );
  const version = wanted ? -1 : versionLikeIn(name, cells);
  if (version >= 0)
    throw new Error(
      `${placeOf(source, version)} could be the number ${reading[version]} or a code, such as a version. Set ${typesOption(source, "text")}, or to "number".`,
    );
  const unit = units.join(" and ").replace(".", "");
  return typed(source, "number", reading, unit ? [`${name} is in ${unit}.`] : []);
}

/** `reading` has put the years of two digits from 2000 on. */
function asDates(
  source: Source,
  reading: Reading,
  readerFrom: (firstYear: number) => (cell: Cell) => Value | undefined,
  chosenYear: number | undefined,
): Column {
  const { name, cells } = source;
  const isShort = (index: number) =>
    Boolean(reading[index]) && !/(?<![\d.])\d{4}|\.\d{4}\b/.test(textOf(cells[index]).normalize("NFKC"));
  const years = reading.map((date, index) => (isShort(index) ? Number(`${date}`.slice(2, 4)) : undefined));
  const example = years.findIndex((year) => year !== undefined);
  if (example < 0) return typed(source, "date", reading, []);

  const century = chosenYear ? { firstYear: chosenYear } : centuryOf(name, years);
  if ("doubtAt" in century) {
    const year = years[century.doubtAt] as number;
    throw new Error(
      `${placeOf(source, century.doubtAt)} could be in ${1900 + year} or ${2000 + year}. Set firstYear to the earliest year that the table can mean.`,
    );
  }
  const read = readerFrom(century.firstYear);
  const dates = reading.map((date, index) =>
    years[index] === undefined ? date : read(cells[index] as Cell),
  );
  return typed(source, "date", dates, [
    `${name} has years of two digits, read as ${century.firstYear} to ${century.firstYear + 99}. firstYear changes that.`,
  ]);
}

/** Times stay as written, since 3:45 may be an hour of the day, hours or minutes. */
function asTimes(source: Source): Column | undefined {
  const { name, cells, wanted } = source;
  if (wanted && wanted !== "number") return undefined;
  const times = cells.map((cell) => (isMissing(cell) ? null : timeIn(textOf(cell))));
  const first = times.findIndex((time) => typeof time === "number");
  if (first < 0 || (!wanted && times.includes(undefined))) return undefined;
  if (!wanted) {
    const texts = cells.map((cell) => (isMissing(cell) ? null : textOf(cell)));
    const shapes = new Set(texts.flatMap((text) => text?.replace(/\d/g, "0") ?? []));
    const isSortable = shapes.size === 1 && !/[-m]/i.test([...shapes].join());
    const note = `${name} holds times as text. To calculate with them, set ${typesOption(source, "number")}.`;
    return { ...typed(source, "time", texts, [note]), isMixed: !isSortable };
  }
  const partsAt = (index: number) => textOf(cells[index]).split(":").length;
  const odd = times.findIndex((time, index) => typeof time === "number" && partsAt(index) !== partsAt(first));
  if (odd >= 0)
    throw new Error(
      `${placeOf(source, partsAt(odd) === 2 ? odd : first)} could be hours or minutes. Write all of its times as h:mm:ss.`,
    );
  const example = `"${textOf(cells[first])}" is ${Number((times[first] as number).toFixed(4))}`;
  return typed(source, "number", times, [`${name} is in the unit of a time's first part: ${example}.`]);
}

const textsOf = ({ cells }: Source) => cells.map((cell) => (cell === null ? null : textOf(cell)));

const mixed = (source: Source, cause: string): Column => ({
  type: "text",
  values: textsOf(source),
  isMixed: true,
  notes: [`${source.name} is text, since ${cause}.`],
});

/** Text that is mostly numbers or dates says what keeps it from being those. */
function asText(source: Source): Column {
  const { name, cells, rows, wanted } = source;
  const filled = [...cells.keys()].filter((index) => !isMissing(cells[index]));
  const plain: Column = { type: "text", values: textsOf(source), notes: [] };
  if (!filled.length) return { ...plain, notes: cells.length ? [`${name} has no values.`] : [] };
  if (wanted === "text") return plain;
  if (wanted) throw new Error(`No cell of the column ${name} is a ${wanted}. Take it out of types.`);

  const odd = filled.filter((index) => !kindOf(cells[index]));
  const [first] = odd;
  if (first === undefined) return mixed(source, "its cells are not all written in one way");
  const text = textOf(cells[first]);
  if (odd.length > filled.length / 2 || /^\d+$/.test(text)) return plain;
  return mixed(source, `"${text.slice(0, 40)}" in row ${rows[first]} is no number or date`);
}
