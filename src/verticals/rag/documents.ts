import { type Files, VictorError } from "../../index.js";
import { decodeFile, encodingNote } from "../../tools/index.js";
import { hexDigestOf } from "../shared/digest.js";
import { holdsName } from "./bytes.js";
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
  /** Says so if its encoding is a guess. */
  note?: string;
}

const unreadable = (message: string) => new VictorError("not_text", message);

/** What a field of a form shows. It is in the attributes, which Markdown would lose. */
function filledIn({ type = "text", value, checked }: Record<string, string>): string | undefined {
  if (/^(?:checkbox|radio)$/i.test(type)) return checked === undefined ? " ☐ " : " ☒ ";
  return value && !/^(?:hidden|password|submit|button|reset)$/i.test(type) ? ` ${value} ` : undefined;
}

async function fromHtml(html: string, gaps: string[] = []): Promise<Contents> {
  const { htmlToMarkdown } = await import("@mdream/js");
  const text = htmlToMarkdown(html, {
    plugins: { filter: { exclude: ["nav", "img", "svg"] } },
    hooks: [{ onNodeEnter: ({ name, attributes }) => (name === "input" ? filledIn(attributes) : undefined) }],
  });
  if (!text.trim()) throw unreadable("It has no text. Pictures, and what scripts would show, are not read.");
  return { pieces: [{ text }], gaps };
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
    ...Object.entries(UNREAD_IN_WORD).flatMap(([start, what]) => (holdsName(bytes, start) ? what : [])),
    ...(ignored.includes("oMath") ? ["equations"] : []),
    ...(ignored.includes("fldSimple") ? ["fields"] : []),
    ...(ignored.includes("altChunk") ? ["inserted documents"] : []),
  ];
  return fromHtml(value, unread.length ? [`Its ${unread.join(", ")} are not read.`] : []);
}

async function readPlain(bytes: Uint8Array): Promise<Contents> {
  const file = decodeFile(bytes);
  return { pieces: [{ text: file.text }], gaps: [], note: encodingNote("It", file) };
}

async function readHtml(bytes: Uint8Array): Promise<Contents> {
  const file = decodeFile(bytes);
  const note = encodingNote("It", file);
  const [, declared] = /<meta\s[^<>]*charset=["']?([\w-]+)/i.exec(file.text) ?? [];
  if (note && declared && !/^(?:utf-?8|windows-1252|iso-8859-1|latin1|us-ascii)$/i.test(declared))
    throw unreadable(`It is in ${declared}. Save it as UTF-8.`);
  return { ...(await fromHtml(file.text)), note };
}

const READERS: [RegExp, (bytes: Uint8Array) => Promise<Contents>][] = [
  [/\.(?:md|markdown|mdx|txt|text|rst)$/i, readPlain],
  [/\.x?html?$/i, readHtml],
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
