import { readFileSync } from "node:fs";
import { join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { localWorkspace } from "../../targets/node/index.js";
import { workspace } from "../../targets/node/scratch.fixture.js";
import { scriptedModel } from "../testing/index.js";
import { openVertical } from "./index.js";

/** A vertical on a real folder. `model` may be a script, whose objects are answers in JSON unless they have `calls`. */
export function opened(vertical, contents, { model = [], sandbox = false, ...options } = {}) {
  const root = workspace(contents);
  const script =
    Array.isArray(model) &&
    model.map((line) => (typeof line === "object" && !line.calls ? JSON.stringify(line) : line));
  const kit = {
    ...localWorkspace(root, { sandbox }),
    model: script ? scriptedModel(script) : model,
    needsApproval: false,
    ...options,
  };
  const { workflow, ...rest } = openVertical(vertical, kit);
  return {
    ...rest,
    workflow,
    root,
    prompts: () => kit.model.requests.map(({ messages }) => messages[0].parts[0].text),
    read: (path) => readFileSync(join(root, path), "utf8"),
    run: async (name, input = {}) => (await workflow(name).invoke(input)).state,
  };
}

/** With no text, a page is what a scan has: nothing to extract. */
export function pdf(...pages: (string | { text: string; annotations: string[] })[]): string {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, n) => `${3 + 2 * n} 0 R`).join(" ")}] >>`,
  ];
  for (const [n, page] of pages.entries()) {
    const { text, annotations = [] } = typeof page === "string" ? { text: page } : page;
    const annots = annotations.map((entries) => `<< /Type /Annot ${entries} >>`).join(" ");
    const content = text ? `BT /F 12 Tf 50 700 Td (${text}) Tj ET` : "0 0 9 9 re f";
    const font = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>";
    objects.push(
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${4 + 2 * n} 0 R ${font} /Annots [${annots}] >>`,
      `<< /Length ${content.length} >>\nstream\n${content}\nendstream`,
    );
  }
  return `%PDF-1.4\n${objects.map((body, n) => `${n + 1} 0 obj\n${body}\nendobj\n`).join("")}trailer\n<< /Root 1 0 R >>\n%%EOF\n`;
}

const SCHEMAS = "http://schemas.openxmlformats.org";
const zip = (parts) =>
  zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])));

export const docx = (text: string, otherParts = {}) =>
  zip({
    ...otherParts,
    "word/document.xml": `<w:document xmlns:w="${SCHEMAS}/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:body></w:document>`,
  });
