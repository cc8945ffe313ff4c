import { type Files, VictorError } from "../../index.js";
import { decodeText } from "../../tools/index.js";
import { hexDigestOf } from "../shared/digest.js";

const MAX_FILE_MB = 50;

/** A document, or one page of it. */
export interface Piece {
  text: string;
  page?: number;
}

const unreadable = (message: string) => new VictorError("not_text", message);

async function fromHtml(html: string): Promise<Piece[]> {
  const { htmlToMarkdown } = await import("@mdream/js");
  return [{ text: htmlToMarkdown(html, { plugins: { filter: { exclude: ["nav", "img", "svg"] } } }) }];
}

const READERS: [RegExp, (bytes: Uint8Array) => Promise<Piece[]>][] = [
  [/\.(?:md|markdown|mdx|txt|text|rst)$/i, async (bytes) => [{ text: decodeText(bytes) }]],
  [/\.html?$/i, (bytes) => fromHtml(decodeText(bytes))],
  [
    /\.pdf$/i,
    async (bytes) => {
      // Held at 1.4: later ones need Node 22, or carry a PDF.js with CVE-2026-16633.
      const { extractText, getDocumentProxy } = await import("unpdf");
      const { text: pages } = await extractText(
        await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error) => {
          throw error.name === "PasswordException"
            ? unreadable("It has a password. Save a copy without one.")
            : error;
        }),
      );
      if (!pages.some((text) => text.trim()))
        throw unreadable("It has no text. If it is a scan, run OCR on it first.");
      return pages.map((text, index) => ({ text, page: index + 1 }));
    },
  ],
  [
    /\.docx$/i,
    async (bytes) => {
      const { default: mammoth } = await import("mammoth");
      // Its build for Node reads the first, and that for browsers the second.
      const file = { buffer: bytes, arrayBuffer: new Uint8Array(bytes).buffer };
      return fromHtml(
        (
          await mammoth.convertToHtml(file, {
            convertImage: mammoth.images.imgElement(async () => ({ src: "" })),
          })
        ).value,
      );
    },
  ],
  [/\.(?:doc|rtf|odt)$/i, () => Promise.reject(unreadable("Save it as .docx or .pdf."))],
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

export async function readDocument(files: Files, path: string): Promise<Piece[]> {
  const [, read] = READERS.find(([fits]) => fits.test(path)) ?? [];
  return (await read?.(await bytesAt(files, path))) ?? [];
}
