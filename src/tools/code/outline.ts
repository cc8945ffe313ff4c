import { getOrCreate } from "../../core/get-or-create.js";
import { shorten } from "../excerpt.js";
import type { SyntaxNode } from "./tree-sitter.js";

const words = (text: string) => text.trim().split(/\s+/);

/** The grammars name their nodes much alike, so one list serves them all. */
const FUNCTIONS = words(`function_declaration generator_function_declaration function_definition function_item
  method_definition method_declaration constructor_declaration method singleton_method`);
const TYPES =
  words(`class_declaration abstract_class_declaration class_definition class module interface_declaration
  type_alias_declaration enum_declaration record_declaration struct_declaration trait_declaration struct_item
  enum_item trait_item type_spec struct_specifier class_specifier`);
const VALUES = words("variable_declarator public_field_definition const_item const_spec");
const NAMES = words(
  "identifier type_identifier property_identifier field_identifier shorthand_property_identifier constant name",
);
const BRANCHES = words(`if_statement elif_clause else_if_clause if_expression for_statement for_in_statement
  enhanced_for_statement foreach_statement for_expression for_in_clause while_statement while_expression do_statement
  switch_case switch_label switch_section case_clause case_statement expression_case type_case match_arm catch_clause
  except_clause ternary_expression conditional_expression && || ?? and or`);
/** These are bare keywords in other grammars. */
const RUBY_BRANCHES = words(
  "if elsif unless while until when rescue if_modifier unless_modifier conditional",
);
const MAX_SIGNATURE_CHARS = 120;

export interface Definition {
  name: string;
  /** With the types and functions around it, as in "Agent.run". */
  fullName: string;
  kind: "function" | "type" | "value";
  line: number;
  endLine: number;
  signature: string;
  /** One more than the branches in it, less those of named functions inside. */
  complexity: number;
  isDocumented: boolean;
  /** Whether it is inside a function. */
  isLocal: boolean;
}

export interface Outline {
  definitions: Definition[];
  /** Each use of a name, and the definition that it is in. */
  uses: Map<string, { line: number; within?: Definition }[]>;
  hasSyntaxError: boolean;
}

export function outlineOf(root: SyntaxNode, grammar: string): Outline {
  const outline: Outline = { definitions: [], uses: new Map(), hasSyntaxError: root.hasError };
  const branches = grammar === "ruby" ? [...RUBY_BRANCHES, "&&", "||", "and", "or"] : BRANCHES;
  const open: { definition: Definition; end: number }[] = [];
  const declared = new Set<number>();

  // In the order of the text, and outer nodes first.
  for (const node of root.descendantsOfType([...FUNCTIONS, ...TYPES, ...VALUES, ...NAMES, ...branches])) {
    if (!node) continue;
    while ((open.at(-1)?.end ?? Infinity) <= node.startIndex) open.pop();
    const within = open.at(-1)?.definition;
    const { type } = node;
    if (NAMES.includes(type)) {
      if (declared.has(node.startIndex)) continue;
      getOrCreate(outline.uses, node.text, () => []).push({ line: node.startPosition.row + 1, within });
    } else if (branches.includes(type)) {
      if (within && (grammar !== "ruby" || node.firstNamedChild || !RUBY_BRANCHES.includes(type)))
        within.complexity++;
    } else {
      const name = nameOf(node);
      const definition = name && definitionOf(node, name.text, within);
      if (!definition) continue;
      declared.add(name.startIndex);
      outline.definitions.push(definition);
      open.push({ definition, end: node.endIndex });
    }
  }
  return outline;
}

/** In C and C++ a function's name is at the bottom of its declarators. */
function nameOf(node: SyntaxNode): SyntaxNode | undefined {
  let name = node.childForFieldName("name") ?? node.childForFieldName("declarator");
  while (name && !NAMES.includes(name.type))
    name = name.childForFieldName("declarator") ?? name.childForFieldName("name");
  return name ?? undefined;
}

function definitionOf(
  node: SyntaxNode,
  name: string,
  within: Definition | undefined,
): Definition | undefined {
  const holdsFunction = /function/.test(node.childForFieldName("value")?.type ?? "");
  const kind =
    FUNCTIONS.includes(node.type) || holdsFunction
      ? "function"
      : TYPES.includes(node.type)
        ? "type"
        : "value";
  const isMention = node.type.endsWith("_specifier") && !node.childForFieldName("body");
  if (isMention || (kind === "value" && (within || !isAtTop(node)))) return undefined;
  const [firstLine = ""] = node.text
    .slice(0, 4 * MAX_SIGNATURE_CHARS)
    .replace(/^(?:\s*@.*\n)+/, "")
    .split("\n");
  return {
    name,
    fullName: within ? `${within.fullName}.${name}` : name,
    kind,
    line: node.startPosition.row + 1,
    endLine: node.endPosition.row + 1,
    signature: shorten(firstLine.trim().replace(/\s*[{:]$/, ""), MAX_SIGNATURE_CHARS),
    complexity: 1,
    isDocumented: isDocumented(node),
    isLocal: !!within && (within.isLocal || within.kind !== "type"),
  };
}

function isAtTop({ parent }: SyntaxNode): boolean {
  return !parent?.parent || (/declaration|export/.test(parent.type) && isAtTop(parent));
}

function isDocumented(node: SyntaxNode): boolean {
  if (
    node.childForFieldName("body")?.firstNamedChild?.firstNamedChild?.type === "string" &&
    node.type.endsWith("_definition")
  )
    return !node.type.startsWith("method");
  let whole = node;
  while (whole.parent?.parent && /export|_declaration$|decorated/.test(whole.parent.type))
    whole = whole.parent;
  let before = whole.previousNamedSibling;
  while (before && /attribute|decorator/.test(before.type))
    [whole, before] = [before, before.previousNamedSibling];
  return !!before?.type.includes("comment") && before.endPosition.row >= whole.startPosition.row - 1;
}
