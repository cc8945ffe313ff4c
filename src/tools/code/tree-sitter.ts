import { getOrCreate } from "../../core/get-or-create.js";

/** What is used of a tree-sitter node. */
export interface SyntaxNode {
  readonly type: string;
  readonly text: string;
  readonly startPosition: { row: number };
  readonly endPosition: { row: number };
  readonly startIndex: number;
  readonly endIndex: number;
  readonly hasError: boolean;
  readonly parent: SyntaxNode | null;
  readonly firstNamedChild: SyntaxNode | null;
  readonly previousNamedSibling: SyntaxNode | null;
  childForFieldName(name: string): SyntaxNode | null;
  descendantsOfType(types: string[]): (SyntaxNode | null)[];
}

/** The module `@vscode/tree-sitter-wasm` or `web-tree-sitter`, and where its files are. */
interface TreeSitter {
  Parser: {
    init(options?: { locateFile(file: string): string }): Promise<void>;
    new (): {
      setLanguage(language: never): unknown;
      parse(text: string): { rootNode: SyntaxNode; delete(): void } | null;
    };
  };
  Language: { load(location: string): Promise<unknown> };
  /** The path or URL of a file such as "tree-sitter-python.wasm". */
  locate(file: string): string;
}

/**
 * Loads the tree-sitter parser and says where its grammars are, for the tools that outline and analyse code.
 * `localWorkspace()` supplies one if `@vscode/tree-sitter-wasm` is installed.
 */
export type TreeSitterLoader = () => Promise<TreeSitter>;

const GRAMMARS: Readonly<Record<string, string>> = {
  typescript: "ts mts cts",
  tsx: "tsx",
  javascript: "js mjs cjs jsx",
  python: "py",
  go: "go",
  rust: "rs",
  java: "java",
  "c-sharp": "cs",
  cpp: "c h cc cpp hpp",
  ruby: "rb",
  php: "php",
};

/** The files that have a grammar, as the lines of a .gitignore. */
export const SOURCE_GLOB = /* @__PURE__ */ Object.values(GRAMMARS)
  .join(" ")
  .replace(/(\w+) ?/g, "*.$1\n");

export function grammarOf(path: string): string | undefined {
  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
  return Object.keys(GRAMMARS).find((name) => GRAMMARS[name]?.split(" ").includes(extension));
}

/** Lends the syntax tree of a text. */
export type Parse = <T>(grammar: string, text: string, read: (root: SyntaxNode) => T) => Promise<T>;

/** Loads the engine and each grammar when it is first needed. */
export function parserOf(load: TreeSitterLoader): Parse {
  let engine: Promise<TreeSitter> | undefined;
  const parsers = new Map<string, Promise<InstanceType<TreeSitter["Parser"]>>>();
  const start = async () => {
    const loaded = await load();
    await loaded.Parser.init({ locateFile: loaded.locate });
    return loaded;
  };
  const parserFor = async (grammar: string) => {
    engine ??= start();
    const { Parser, Language, locate } = await engine;
    const parser = new Parser();
    parser.setLanguage((await Language.load(locate(`tree-sitter-${grammar}.wasm`))) as never);
    return parser;
  };

  return async (grammar, text, read) => {
    const parser = await getOrCreate(parsers, grammar, () => parserFor(grammar)).catch((error) => {
      parsers.delete(grammar);
      engine = undefined;
      throw error;
    });
    const tree = parser.parse(text);
    try {
      return read(tree?.rootNode as SyntaxNode);
    } finally {
      tree?.delete();
    }
  };
}
