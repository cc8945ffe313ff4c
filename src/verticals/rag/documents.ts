import { type Files, VictorError } from "../../index.js";
import { decodeText } from "../../tools/index.js";
import { hexDigestOf } from "../shared/digest.js";
import { readPdf } from "./pdf.js";

const MAX_FILE_MB = 50;

/** A document, or one page of it. */
export interface Piece {
  text: string;
  page?: number;
}

export interface Contents {
  pieces: Piece[];
  /** A sentence for each thing in the document that the pieces lack. */
  gaps: string[];
}

const unreadable = (message: string) => new VictorError("not_text", message);

async function fromHtml(html: string, gaps: string[] = []): Promise<Contents> {
  const { htmlToMarkdown } = await import("@mdream/js");
  const text = htmlToMarkdown(html, { plugins: { filter: { exclude: ["nav", "img", "svg"] } } });
  if (!text.trim()) throw unreadable("It has no text. Pictures, and what scripts would show, are not read.");
  return { pieces: [{ text }], gaps };
}

/** Whether a zip file has an entry whose name begins so. Its directory holds the names uncompressed. */
function hasEntry(zip: Uint8Array, start: string): boolean {
  const name = new TextEncoder().encode(start);
  for (let at = zip.indexOf(name[0] as number); at >= 0; at = zip.indexOf(name[0] as number, at + 1))
    if (name.every((byte, index) => zip[at + index] === byte)) return true;
  return false;
}

/** The parts of a Word file that mammoth passes over, by where the file keeps them. */
const UNREAD_IN_WORD = {
  "word/header": "page headers",
  "word/footer": "page footers",
  "word/charts/": "charts",
  "word/diagrams/": "diagrams",
  "word/embeddings/": "embedded files",
};

async function readWord(bytes: Uint8Array): Promise<Contents> {
  if (bytes[0] !== 0x50)
    throw unreadable("It has a password, or is no .docx file. Save it as one, with none.");
  const { default: mammoth } = await import("mammoth");
  // Its build for Node reads the first, and that for browsers the second.
  const file = { buffer: bytes, arrayBuffer: new Uint8Array(bytes).buffer };
  const { value, messages } = await mammoth.convertToHtml(file, {
    convertImage: mammoth.images.imgElement(async () => ({ src: "" })),
    styleMap: ["comment-reference => sup"],
  });
  const ignored = messages.map(({ message }) => message).join("\n");
  const unread = [
    ...Object.entries(UNREAD_IN_WORD).flatMap(([start, what]) => (hasEntry(bytes, start) ? what : [])),
    ...(ignored.includes("oMath") ? ["equations"] : []),
    ...(ignored.includes("altChunk") ? ["inserted documents"] : []),
  ];
  // A box's state is an attribute, which Markdown would lose.
  const html = value.replace(/<input [^>]*>/g, (box) => (box.includes("checked=") ? "☒" : "☐"));
  return fromHtml(html, unread.length ? [`Its ${unread.join(", ")} are not read.`] : []);
}

const READERS: [RegExp, (bytes: Uint8Array) => Promise<Contents>][] = [
  [
    /\.(?:md|markdown|mdx|txt|text|rst)$/i,
    async (bytes) => ({ pieces: [{ text: decodeText(bytes) }], gaps: [] }),
  ],
  [/\.x?html?$/i, async (bytes) => fromHtml(decodeText(bytes))],
  [/\.pdf$/i, readPdf],
  [/\.docx$/i, readWord],
  [
    /\.(?:doc|rtf|odt|pages|pptx?|odp|epub|eml|msg|mht(?:ml)?)$/i,
    () => Promise.reject(unreadable("Save it as .docx or .pdf.")),
  ],
];

/** Word leaves a "~$" file beside one that is open. */
export const isDocument = (path: string) =>
  READERS.some(([fits]) => fits.test(path)) && !/(?:^|\/)~\$/.test(path);

async function bytesAt(files: Files, path: string): Promise<Uint8Array> {
  if (((await files.stat(path))?.size ?? 0) > MAX_FILE_MB * 1e6)
    throw new VictorError("file_too_large", `It has over ${MAX_FILE_MB} MB.`);
  return files.read(path);
}

/** Empty for a document that cannot be read. */
export function digestAt(files: Files, path: string): Promise<string> {
  return bytesAt(files, path).then(hexDigestOf, () => "");
}

export async function readDocument(files: Files, path: string): Promise<Contents> {
  const [, read] = READERS.find(([fits]) => fits.test(path)) ?? [];
  return (await read?.(await bytesAt(files, path))) ?? { pieces: [], gaps: [] };
}
