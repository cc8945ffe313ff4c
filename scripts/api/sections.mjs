// One declaration as Markdown: its comment, its signature, its members and links to the types that it names.
import ts from "typescript";
import { sourceOf } from "./declarations.mjs";

const KINDS = {
  [ts.SyntaxKind.ClassDeclaration]: "class",
  [ts.SyntaxKind.FunctionDeclaration]: "function",
  [ts.SyntaxKind.VariableStatement]: "const",
  [ts.SyntaxKind.InterfaceDeclaration]: "interface",
  [ts.SyntaxKind.TypeAliasDeclaration]: "type",
};

export function kindOf(statement) {
  const kind = KINDS[statement.kind];
  if (kind) return kind;
  const file = statement.getSourceFile().fileName;
  throw new Error(`The reference cannot describe the ${ts.SyntaxKind[statement.kind]} in ${file}.`);
}

/** A node's doc comment, or "". Outside code, `<` is escaped, since `<name>` would vanish as HTML. */
export function commentOf(node) {
  return (node.jsDoc?.at(-1)?.getText() ?? "")
    .replace(/^\/\*\*|\*\/$/g, "")
    .replace(/^ *\* ?/gm, "")
    .replace(/^@example$/gm, "Example:")
    .replace(/(`+).*?\1|</gs, (found) => (found === "<" ? "\\<" : found))
    .trim();
}

const fenced = (code) =>
  `\`\`\`ts\n${code.replace(/^(?: {4})+/gm, (indent) => indent.slice(indent.length / 2))}\n\`\`\``;
const isPrivate = (member) =>
  ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private || member.name?.getText().startsWith("#");

/** `linksIn(nodes)` gives a link for each other declaration that the nodes name. */
export function sectionOf(api, { name, statement }, linksIn) {
  const see = (nodes) => {
    const links = linksIn(nodes);
    return links.length ? `See ${links.join(", ")}.` : "";
  };
  // It may be exported under another name.
  const declared = api.reached.get(statement) ?? name;
  const isRenamed = !(statement.declarationList?.declarations ?? [statement]).some(
    (node) => node.name.text === name,
  );
  const signature = (text) =>
    fenced(isRenamed ? text.replace(new RegExp(`(?<= )${declared}\\b`), name) : text);
  if (!statement.members)
    return [commentOf(statement), signature(api.textOf(statement, { comments: true })), see([statement])];

  const { typeParameters = [], heritageClauses = [], members } = statement;
  const [head] = sourceOf(statement).split(/ \{\n(?: {4}.*\n)*\}$/);
  const items = members.filter((member) => !isPrivate(member)).map((member) => itemOf(member, see([member])));
  return [
    commentOf(statement),
    signature(head),
    see([...typeParameters, ...heritageClauses]),
    items.join("\n"),
  ];
}

/** A member as an item of a list. One whose type has comments of its own is shown in full below its name. */
function itemOf(member, links) {
  const source = sourceOf(member, { comments: true }).replace(/;$/, "");
  const words = [commentOf(member), links].filter(Boolean).join(" ");
  const isLong = source.includes("/**");
  const code = isLong ? (member.name?.getText() ?? "constructor") : source.replace(/\s*\n\s*/g, " ");
  const title = code.includes("`") ? `\`\` ${code} \`\`` : `\`${code}\``;
  const lines = [words ? `${title}\\\n${words}` : title, ...(isLong ? [fenced(source)] : [])];
  return `- ${lines.join("\n").replace(/\n(?=.)/g, "\n  ")}`;
}
