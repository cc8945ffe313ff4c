// Tells codes and versions from the numbers that they look like.

import { type Cell, textOf } from "./grid.js";

const CODE_NAME =
  /(?:^|_)(?:versions?|versjon|versión|versione|versão|ver|release|build|revision|rev|firmware|section|chapter|clause|paragraph|wbs|sku|ean|gtin|upc|isbn|icd\d*|ip|ip_address|id|ref|zip|plz|(?:post|bar|zip)?code|(?:tele)?phone|tel|fax|mobile)$|_(?:no|nr|number)$|nummer$|^version_/;
const AMOUNT_NAME =
  /(?:^|_)(?:price|amount|cost|total|value|rate|score|weight|height|length|balance|fee|tax|sales|revenue|hours|preis|betrag|prix|montant|precio)s?(?:_|$)/;

const isNamedAsCode = (name: string) => CODE_NAME.test(name);

/** Whether a column's numbers name something, as ids and years do, and are no amounts. */
export const isNamedAsKey = (name: string) =>
  isNamedAsCode(name) || /^(?:year|quarter|month|week)$/.test(name);

/** How Excel saves a long account number to CSV, with all but six digits lost. */
const isShortened = (cell: Cell) => /^\d\.\d{5}E\+1[1-9]$/.test(textOf(cell));

/** Under such a name, 1.10 and 555 123 456 are spellings to keep. Plain whole numbers lose nothing as numbers. */
export const holdsCodes = (name: string, cells: readonly Cell[]) =>
  (isNamedAsCode(name) || (!AMOUNT_NAME.test(name) && cells.some(isShortened))) &&
  cells.some((cell) => /^\d+(?:[. ]\d+)+$|^[\d.]+e\+?\d+$|^\+\d/i.test(textOf(cell))) &&
  cells.every((cell) => !/^-|[,\p{Sc}%]/u.test(textOf(cell)) || !/\d/.test(textOf(cell)));

/** The position of a cell such as 3.10 in a column that also has 3.1 or 3.9, as versions and sections do. Or -1. */
export function versionLikeIn(name: string, cells: readonly Cell[]): number {
  if (AMOUNT_NAME.test(name)) return -1;
  const texts = cells.map(textOf);
  if (texts.some((text) => /\d/.test(text) && !/^\d{1,4}(?:\.(?:\d|[1-9]\d))?$/.test(text))) return -1;
  const majors = new Set(texts.flatMap((text) => /^(\d+)\.\d$/.exec(text)?.[1] ?? []));
  return texts.findIndex((text) => majors.has(/^(\d+)\.[1-9]0$/.exec(text)?.[1] ?? ""));
}
