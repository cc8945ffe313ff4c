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
const program = ts.createProgram(entries.map(({ file }) => file), { module: ts.ModuleKind.NodeNext, types: [] });
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const isOurs = (node) => !node.getSourceFile().fileName.slice(ROOT.length).includes("node_modules/");
const statementOf = (node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node);

/** The name of each top-level declaration that users can see. */
const reached = new Map();
const withAny = [];

function reach(symbol) {
  for (const statement of (resolved(symbol).declarations ?? []).map(statementOf)) {
    if (reached.has(statement) || !isOurs(statement) || !(statement.parent && ts.isSourceFile(statement.parent))) continue;
    reached.set(statement, resolved(symbol).name);
    statement.forEachChild(function visit(node) {
      if (node.kind === ts.SyntaxKind.AnyKeyword) withAny.push(symbol.name);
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
  const names = symbols.map((symbol) => (resolved(symbol).flags & ts.SymbolFlags.Value ? "" : "type ") + symbol.name);
  return [name, ...names.sort().map((line) => `    ${line}`)].join("\n");
});
if (withAny.length) throw new Error(`These have \`any\` in their types: ${withAny.join(", ")}.`);

const declarations = Array.from(reached, ([statement, name]) => {
  const text = printer.printNode(ts.EmitHint.Unspecified, statement, statement.getSourceFile());
  return `${name}\0${text.replace(/^(export )?(declare )?|import\("\.[^"]*"\)\.|^ *(#private|private [\w ]+);\n/gm, "")}`;
});
const report = `${[...lists, ...declarations.sort().map((text) => text.split("\0")[1])].join("\n\n")}\n`;

if (!process.argv.includes("--check")) writeFileSync(REPORT, report);
else if (readFileSync(REPORT, "utf8") !== report) {
  console.error("The public API differs from api-report.txt. If it only grew, run: npm run api");
  process.exitCode = 1;
}
