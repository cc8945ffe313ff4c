const FENCED = /^(\s*)```.*(\n[\s\S]*\n)```\s*$/;
/** A line's indent, and then its dashes and its key, each with the space after it. */
const LINE_START = /^([ \t\u00a0]*)((?:-[ \u00a0]+)*)([\p{L}\p{N}_."-]+:[ \u00a0]+)?/u;
const OPENS_BLOCK = /\s[|>][\d+-]{0,2}(?:\s+#.*|\s*)$/;

/** A file's text with LF endings, and with empty lines in place of a Markdown fence around it. */
export const unfenced = (text: string) =>
  text
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n")
    .replace(FENCED, "$1$2");

/**
 * YAML without what pasting and typing leave in it: a Markdown fence around it, no-break spaces in indents and
 * after keys, and tabs as its only indent. Values stay as they are, and each line keeps its number.
 */
export function mendedYaml(written: string): string {
  const text = unfenced(written);
  // Beside spaces, a tab could have any width.
  const tab = /^ +\S/m.test(text) ? "\t" : "  ";
  const plain = (spaces: string) => spaces.replaceAll("\u00a0", " ").replaceAll("\t", tab);
  let block: { parent: number; indent?: number } | undefined;

  const mended = text.split("\n").map((line) => {
    const [start = "", indent = "", dashes = "", key] = LINE_START.exec(line) ?? [];
    if (block && (!line.trim() || plain(indent).length > block.parent)) {
      // What follows the indent of a block's first line is its text.
      if (line.trim()) block.indent ??= indent.length;
      const own = Math.min(block.indent ?? indent.length, indent.length);
      return plain(line.slice(0, own)) + line.slice(own);
    }
    const parent = plain(indent).length + (key ? dashes.length : 0);
    block =
      indent === line || line[indent.length] === "#" || !OPENS_BLOCK.test(line) ? undefined : { parent };
    return plain(indent) + plain(start.slice(indent.length)) + line.slice(start.length);
  });
  return mended.join("\n");
}
