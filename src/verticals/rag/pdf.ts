import { VictorError } from "../../index.js";
import { holdsName } from "./bytes.js";
import type { Contents, Piece } from "./documents.js";

/** What PDF.js tells of a form's field or a comment. */
interface Annotation {
  subtype: string;
  rect: [left: number, bottom: number, right: number, top: number];
  fieldName?: string;
  alternativeText?: string;
  fieldValue?: string | string[] | null;
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  buttonValue?: string;
  pushButton?: boolean;
  password?: boolean;
  hidden?: boolean;
  options?: { exportValue: string; displayValue: string }[];
  contentsObj?: { str: string };
}

type Run = { str: string; hasEOL: boolean; transform: number[] };

/** How far, in points, a label's baseline may lie below its field. */
const LABEL_SLACK = 4;
/** A scanned page may have this much text all the same, such as a stamp or a page number. */
const STAMP_CHARS = 100;

function filledIn(field: Annotation): string | undefined {
  const { fieldValue: value, options = [] } = field;
  if (field.checkBox)
    return value && value !== "Off" && value === field.exportValue ? "checked" : "not checked";
  if (field.radioButton) return value && value === field.buttonValue ? `${value} (selected)` : undefined;
  const shown = (chosen: string) => options.find((one) => one.exportValue === chosen)?.displayValue ?? chosen;
  return [value ?? []].flat().map(shown).join(", ").replace(/\r\n?/g, "\n");
}

/** A field's own name is often a code, so the words printed beside it go with it: after a box, and before any other. */
function printedLabelOf({ rect: [left, bottom, , top], checkBox, radioButton }: Annotation, runs: Run[]) {
  const distanceTo = ({ transform: [, , , , x = 0] }: Run) => (checkBox || radioButton ? x - left : left - x);
  return runs
    .filter(({ str, transform: [, , , , , y = 0] }) => str.trim() && y >= bottom - LABEL_SLACK && y < top)
    .filter((run) => distanceTo(run) > 0)
    .sort((a, b) => distanceTo(a) - distanceTo(b))[0]?.str;
}

function lineOf(annotation: Annotation, runs: Run[]): string | undefined {
  const { subtype, contentsObj, alternativeText, fieldName } = annotation;
  if (subtype === "Popup" || subtype === "Link") return undefined;
  if (subtype !== "Widget") return contentsObj?.str && `Comment: ${contentsObj.str}`;
  const value = !annotation.pushButton && !annotation.password && !annotation.hidden && filledIn(annotation);
  if (!value) return undefined;
  const printed = printedLabelOf(annotation, runs)?.replace(/[\s:]+$/, "");
  return `${alternativeText || fieldName}${printed ? ` (beside "${printed}")` : ""}: ${value}`;
}

/** Each page's text, with what was typed into its fields and comments. */
export async function readPdf(bytes: Uint8Array): Promise<Contents> {
  // Held at 1.4: later ones need Node 22, or carry a PDF.js with CVE-2026-16633.
  const { getDocumentProxy } = await import("unpdf");
  // PDF.js cannot list what a page draws on Node 20, so this is known only of the whole file.
  const hasPictures = ["/Subtype /Image", "/Subtype/Image"].some((name) => holdsName(bytes, name));
  let lacksFont = false;
  // Some Chinese, Japanese and Korean fonts need a table that unpdf lacks. PDF.js then drops their text without a word.
  class CMapReaderFactory {
    async fetch() {
      lacksFont = true;
      throw new Error("There are no character maps.");
    }
  }
  const options = { verbosity: 0, CMapReaderFactory };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((error) => {
    throw error.name === "PasswordException"
      ? new VictorError("not_text", "It has a password. Save a copy without one.")
      : error;
  });
  try {
    const [pieces, bare]: [Piece[], number[]] = [[], []];
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const runs: Run[] = (await page.getTextContent()).items;
      const printed = runs.map(({ str, hasEOL }) => str + (hasEOL ? "\n" : "")).join("");
      const annotations: Annotation[] = await page.getAnnotations();
      const typed = annotations.flatMap((annotation) => lineOf(annotation, runs) || []);
      pieces.push({ text: [printed, ...typed].join("\n"), page: number });
      if ([printed, ...typed].join("").trim().length <= (hasPictures ? STAMP_CHARS : 0)) bare.push(number);
      page.cleanup();
    }
    const { info } = await pdf.getMetadata();
    const font = lacksFont && "Text in one of its fonts cannot be read. Save it with the fonts embedded.";
    if (!pieces.some(({ text }) => text.trim()))
      throw new VictorError("not_text", font || "It has no text. If it is a scan, run OCR on it first.");
    const gaps = [
      font,
      bare.length > 0 &&
        `These pages have little or no text: ${bare.join(", ")}. If they are scans, run OCR first.`,
      (info as { IsXFAPresent?: boolean }).IsXFAPresent &&
        "It has an XFA form, whose values may be missing. Print it to a new PDF.",
      (await pdf.getAttachments()) && "The files attached to it are not read.",
    ];
    return { pieces, gaps: gaps.filter((gap) => typeof gap === "string") };
  } finally {
    await pdf.destroy();
  }
}
