import { isMap, isScalar, parseDocument, stringify } from "yaml";

/** Splits a text into the YAML between two lines of dashes at its top, if it has any, and the rest. */
export function splitFrontMatter(text: string) {
  const [block = "", yaml = ""] = /^---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)/s.exec(text) ?? [];
  // In this schema every value is text, so the title 007 stays as it was written.
  const fields = block ? parseDocument(yaml, { schema: "failsafe" }) : undefined;
  if (!fields || fields.errors.length || !isMap(fields.contents)) return { yaml: "", body: text };
  const node = fields.get("title", true);
  const title = isScalar(node) ? `${node.value}`.replace(/\s*\n\s*/g, " ").trim() : "";
  return { yaml, body: text.slice(block.length), fields, title: title || undefined };
}

/** The text, with this title in its front matter. */
export function withTitle(text: string, title: string): string {
  const { fields, body, yaml, title: old } = splitFrontMatter(text);
  if (old === title) return text;
  const others = fields?.delete("title")
    ? fields.toString({ flowCollectionPadding: false, lineWidth: 0 }).replace(/^\{\}\n$/, "")
    : yaml;
  return `---\n${stringify({ title }, { lineWidth: 0 })}${others}---\n${body}`;
}
