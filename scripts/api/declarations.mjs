// Reads a package's public API from its built declarations.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

const printer = ts.createPrinter({ removeComments: true });
const commentingPrinter = ts.createPrinter();

const statementOf = (node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node);

/** A type that is inferred from a schema is given as users see it. */
const isInferred = (node) =>
  ts.isTypeAliasDeclaration(node) && /\bv\.Infer|\bWritten<typeof/.test(node.getText());

/** A declaration or a member, without private members and the words that only a compiler needs. */
export function sourceOf(node, { comments = false } = {}) {
  return (comments ? commentingPrinter : printer)
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/^\/\*\*.*?\*\/\s*/s, "")
    .replace(/^ *(#private|private [\w ]+);\n|^(export )?(declare )?|import\("\.[^"]*"\)\./gm, "");
}

export class Api {
  /** Each entry point, once for each of its export conditions: `{ name, condition, exports }`. */
  entries;
  /** The name of each top-level declaration that users can see, exported or not. */
  reached = new Map();
  #root;
  #checker;

  constructor(root) {
    const { name, exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
    const entries = Object.entries(exports)
      .flatMap(([path, target]) =>
        Object.entries(typeof target === "string" ? { "": target } : target).map(([condition, file]) => ({
          name: name + path.slice(1),
          condition,
          file: join(root, file.replace(/\.js$/, ".d.ts")),
        })),
      )
      .filter(({ file }) => file.endsWith(".d.ts"));
    const program = ts.createProgram(
      entries.map(({ file }) => file),
      { module: ts.ModuleKind.NodeNext, types: [], strict: true },
    );
    this.#root = root;
    this.#checker = program.getTypeChecker();
    this.entries = entries.map(({ file, ...entry }) => {
      const source = program.getSourceFile(file);
      if (!source) throw new Error(`${file} is missing. Run: npm run prepare`);
      const module = this.#checker.getSymbolAtLocation(source);
      const symbols = module ? this.#checker.getExportsOfModule(module) : [];
      for (const symbol of symbols) this.#reach(symbol);
      return { ...entry, exports: symbols.map((symbol) => this.#exportOf(symbol)) };
    });
  }

  /** A top-level declaration as text. `comments` keeps those inside it. */
  textOf(statement, options) {
    if (!isInferred(statement)) return sourceOf(statement, options);
    const { NoTruncation, InTypeAlias, MultilineObjectLiterals } = ts.NodeBuilderFlags;
    const type = this.#checker.typeToTypeNode(
      this.#checker.getTypeAtLocation(statement.name),
      undefined,
      NoTruncation | InTypeAlias | MultilineObjectLiterals,
    );
    const text = printer.printNode(ts.EmitHint.Unspecified, type, statement.getSourceFile());
    return `type ${statement.name.text} = ${text};`;
  }

  /** The top-level declarations of this package that a node names, each as `[statement, name]`. */
  namedIn(node) {
    if (isInferred(node)) return [];
    const named = [];
    const visit = (child) => {
      const symbol = ts.isIdentifier(child) && this.#checker.getSymbolAtLocation(child);
      if (symbol) named.push(...this.#ownDeclarations(symbol));
      child.forEachChild(visit);
    };
    visit(node);
    return named;
  }

  #resolved(symbol) {
    return symbol.flags & ts.SymbolFlags.Alias ? this.#checker.getAliasedSymbol(symbol) : symbol;
  }

  #exportOf(symbol) {
    const { flags, declarations = [] } = this.#resolved(symbol);
    const isValue = flags & ts.SymbolFlags.Value && !symbol.declarations.some(ts.isTypeOnlyExportDeclaration);
    return { name: symbol.name, isValue: !!isValue, statements: declarations.map(statementOf) };
  }

  #ownDeclarations(symbol) {
    const { name, declarations = [] } = this.#resolved(symbol);
    return declarations
      .map(statementOf)
      .filter(({ parent }) => parent && ts.isSourceFile(parent))
      .filter(({ parent }) => !parent.fileName.slice(this.#root.length).includes("node_modules/"))
      .map((statement) => [statement, name]);
  }

  #reach(symbol) {
    const waiting = this.#ownDeclarations(symbol);
    for (const [statement, name] of waiting) {
      if (this.reached.has(statement)) continue;
      this.reached.set(statement, name);
      waiting.push(...this.namedIn(statement));
    }
  }
}
