/** The text of api-report.txt: each entry point's names, and every type that they reach. */
export function reportOf(api) {
  const lists = api.entries.map(({ name, condition, exports }) => {
    const names = exports.map(({ name, isValue }) => `    ${isValue ? "" : "type "}${name}`);
    return [condition ? `${name} (${condition})` : name, ...names.sort()].join("\n");
  });
  const declarations = Array.from(api.reached, ([statement, name]) => ({
    name,
    text: api.textOf(statement),
  }));
  declarations.sort((a, b) => (a.name + a.text < b.name + b.text ? -1 : 1));
  const withAny = declarations.filter(({ text }) => /(?<!")\bany\b/.test(text)).map(({ name }) => name);
  if (withAny.length) throw new Error(`These have \`any\` in their types: ${withAny.join(", ")}.`);
  return `${[...lists, ...declarations.map(({ text }) => text)].join("\n\n")}\n`;
}
