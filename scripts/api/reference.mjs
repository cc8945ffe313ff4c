// The pages of the API reference: one for each entry point, one for the types that none exports, and an index.
import { commentOf, kindOf, sectionOf } from "./sections.mjs";

const GENERATED =
  "<!-- Written by `npm run api` from the doc comments in the source. Change those, not this page. -->";
const OTHER_TYPES = { title: "Other types", file: "other-types.md" };
const isType = ({ statement }) => ["interface", "type"].includes(kindOf(statement));
const byName = (a, b) => a.name.localeCompare(b.name, "en");

/** Each entry point's declarations. One that only some export conditions have names them in `only`. */
function entryPages({ entries }) {
  return Array.from(new Set(entries.map(({ name }) => name)), (title) => {
    const variants = entries.filter(({ name }) => name === title);
    const items = [];
    for (const { condition, exports } of variants) {
      for (const { name, isValue, statements } of exports) {
        for (const statement of statements) {
          const known = items.find((item) => item.name === name && item.statement === statement);
          if (known) known.conditions.push(condition);
          else items.push({ name, isValue, statement, conditions: [condition] });
        }
      }
    }
    for (const item of items) if (item.conditions.length < variants.length) item.only = item.conditions;
    const file = `${title.replace(/^[^/]+\//, "").replaceAll("/", "-")}.md`;
    return { title, file, items };
  });
}

/** Sorts values before types, and gives each the heading and the anchor that GitHub makes of it. */
function withHeadings(page) {
  const uses = new Map();
  const items = page.items.toSorted((a, b) => isType(a) - isType(b) || byName(a, b));
  return {
    ...page,
    items: items.map((item, index) => {
      const previous = items[index - 1];
      const heading = `${kindOf(item.statement)} ${item.name}`;
      if (isOverload(item, previous)) return { ...item, isOverload: true };
      const slug = heading.toLowerCase().replace(" ", "-").replaceAll("$", "");
      const count = uses.get(slug) ?? 0;
      uses.set(slug, count + 1);
      return { ...item, heading, anchor: count ? `${slug}-${count}` : slug };
    }),
  };
}

function isOverload({ name, statement }, previous) {
  const isAlike = previous?.name === name && previous.statement.kind === statement.kind;
  return isAlike && previous.statement.parent === statement.parent;
}

/** A link to where a declaration is described, on the same page if it is there. */
function linkTo(statement, from, pages) {
  for (const page of [from, ...pages]) {
    const item = page.items.find((item) => item.statement === statement && item.anchor);
    if (item) return `[${item.name}](${page === from ? "" : page.file}#${item.anchor})`;
  }
  return [];
}

function textOf(page, pages, api) {
  const sections = page.items.flatMap((item) => {
    const linksIn = (nodes) => {
      const named = new Set(nodes.flatMap((node) => api.namedIn(node)).map(([statement]) => statement));
      for (const own of page.items) if (own.name === item.name) named.delete(own.statement);
      return [...named].flatMap((statement) => linkTo(statement, page, pages));
    };
    return [
      item.heading && `## ${item.heading}`,
      item.only && `Under these export conditions: ${item.only.map((name) => `\`${name}\``).join(", ")}.`,
      item.isValue === false && !isType(item) && "Only its type is exported.",
      ...sectionOf(api, item, linksIn),
    ];
  });
  const contents = page.items
    .filter(({ anchor }) => anchor)
    .map(({ name, anchor }) => `[${name}](#${anchor})`);
  return [`# ${page.title}`, page.about, contents.join(" · ") || "It exports no names.", ...sections];
}

function indexOf(pages) {
  const rows = pages.map(({ title, file, items }) => {
    const names = [...new Set(items.filter(({ isValue }) => isValue).map(({ name }) => `\`${name}\``))];
    return `| [${title}](${file}) | ${names.join(", ")} |`;
  });
  return [
    "# API reference",
    ["| Entry point | Its classes, functions and constants |", "|---|---|", ...rows].join("\n"),
    `[${OTHER_TYPES.title}](${OTHER_TYPES.file}) has those that signatures name but no entry point exports.`,
  ];
}

/** The text of each page, by its file's name. */
export function referenceOf(api) {
  const entries = entryPages(api).map(withHeadings);
  const exported = new Set(entries.flatMap(({ items }) => items.map(({ statement }) => statement)));
  const others = withHeadings({
    ...OTHER_TYPES,
    about: "Public signatures name these, but they cannot be imported.",
    items: Array.from(api.reached, ([statement, name]) => ({ name, statement })).filter(
      ({ statement }) => !exported.has(statement),
    ),
  });
  const pages = [...entries, others];
  const texts = [
    ["index.md", indexOf(entries)],
    ...pages.map((page) => [page.file, textOf(page, pages, api)]),
  ];
  return new Map(
    texts.map(([file, parts]) => [file, `${[GENERATED, ...parts].filter(Boolean).join("\n\n")}\n`]),
  );
}

/** Each export that has no doc comment, once: `{ name, entry, file }`. Overloads share the first one's. */
export function uncommentedIn(api) {
  const found = new Map();
  for (const { title, items } of entryPages(api).map(withHeadings)) {
    for (const { name, statement, isOverload } of items) {
      if (!isOverload && !commentOf(statement) && !found.has(statement))
        found.set(statement, { name, entry: title, file: statement.getSourceFile().fileName });
    }
  }
  return [...found.values()];
}
