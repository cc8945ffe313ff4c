// Writes api-report.txt from the declarations in dist/: each entry point's names, and every type that they reach.
// With --check it writes nothing, and fails if the file differs.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { ROOT } from "./sources.mjs";

const REPORT = join(ROOT, "api-report.txt");
const { exports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

const entries = Object.entries(exports)
  .flatMap(([path, target]) =>
    Object.entries(typeof target === "string" ? { "": target } : target).map(([condition, file]) => ({
      name: `victor-edge${path.slice(1)} ${condition && `(${condition})`}`.trim(),
      file: join(ROOT, file.replace(/\.js$/, ".d.ts")),
    })),
  )
  .filter(({ file }) => file.endsWith(".d.ts"));
const program = ts.createProgram(
  entries.map(({ file }) => file),
  { module: ts.ModuleKind.NodeNext, types: [], strict: true },
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

const resolved = (symbol) =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
const isValue = (symbol) =>
  resolved(symbol).flags & ts.SymbolFlags.Value && !symbol.declarations.some(ts.isTypeOnlyExportDeclaration);
const isOurs = (node) => !node.getSourceFile().fileName.slice(ROOT.length).includes("node_modules/");
const statementOf = (node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node);

/** The name and text of each top-level declaration that users can see. */
const reached = new Map();

/** A type that is inferred from a schema is given as users see it. */
const isInferred = (node) =>
  ts.isTypeAliasDeclaration(node) && /\bv\.Infer|\bWritten<typeof/.test(node.getText());

function textOf(statement) {
  if (!isInferred(statement)) {
    const text = printer.printNode(ts.EmitHint.Unspecified, statement, statement.getSourceFile());
    return text.replace(/^ *(#private|private [\w ]+);\n|^(export )?(declare )?|import\("\.[^"]*"\)\./gm, "");
  }
  const { NoTruncation, InTypeAlias, MultilineObjectLiterals } = ts.NodeBuilderFlags;
  const type = checker.typeToTypeNode(
    checker.getTypeAtLocation(statement.name),
    undefined,
    NoTruncation | InTypeAlias | MultilineObjectLiterals,
  );
  return `type ${statement.name.text} = ${printer.printNode(ts.EmitHint.Unspecified, type, statement.getSourceFile())};`;
}

function reach(symbol) {
  for (const statement of (resolved(symbol).declarations ?? []).map(statementOf)) {
    if (
      reached.has(statement) ||
      !isOurs(statement) ||
      !(statement.parent && ts.isSourceFile(statement.parent))
    )
      continue;
    reached.set(statement, { name: resolved(symbol).name, text: textOf(statement) });
    if (isInferred(statement)) continue;
    statement.forEachChild(function visit(node) {
      const named = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
      if (named) reach(named);
      node.forEachChild(visit);
    });
  }
}

const lists = entries.map(({ name, file }) => {
  const source = program.getSourceFile(file);
  if (!source) throw new Error(`${file} is missing. Run: npm run prepare`);
  const module = checker.getSymbolAtLocation(source);
  const symbols = module ? checker.getExportsOfModule(module) : [];
  symbols.forEach(reach);
  const names = symbols.map((symbol) => (isValue(symbol) ? "" : "type ") + symbol.name);
  return [name, ...names.sort().map((line) => `    ${line}`)].join("\n");
});
const declarations = [...reached.values()].sort((a, b) => (a.name + a.text < b.name + b.text ? -1 : 1));
const withAny = declarations.filter(({ text }) => /(?<!")\bany\b/.test(text)).map(({ name }) => name);
if (withAny.length) throw new Error(`These have \`any\` in their types: ${withAny.join(", ")}.`);
const report = `${[...lists, ...declarations.map(({ text }) => text)].join("\n\n")}\n`;

if (!process.argv.includes("--check")) writeFileSync(REPORT, report);
else if (readFileSync(REPORT, "utf8") !== report) {
  console.error("The public API differs from api-report.txt. If it only grew, run: npm run api");
  process.exitCode = 1;
}
