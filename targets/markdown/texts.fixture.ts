const words = (count, wrap) => Array.from({ length: count }, (_, index) => wrap(`w${index}`)).join("");
const between = (open, close) => (count) => `${open.repeat(count)}w0${close.repeat(count)}`;

/** Each makes a text whose length grows with `count`. Its words are w0, w1 and so on. */
export const HARD_TEXTS = {
  "a code block": (count) => `\`\`\`js\n${words(count, (word) => `let ${word};\n`)}\`\`\`\n`,
  "a paragraph": (count) => words(count, (word) => `*${word}* and `),
  "a paragraph of many lines": (count) => words(count, (word) => `*${word}* and\n`),
  "a table": (count) => `| a | b |\n|---|---|\n${words(count, (word) => `|${word}|x|\n`)}`,
  "a list": (count) => words(count, (word) => `- ${word} and\n`),
  "nested quotes": between("> ", ""),
  "nested lists": between("1. ", ""),
  "nested emphasis": between("*a _b ", " c_ d*"),
  "nested images": between("![", "](a)"),
  "a wide table of short rows": (count) =>
    `${"|a".repeat(count)}\n${"|-".repeat(count)}\n${words(count, (word) => `${word}\n`)}`,
  "one long address, used often": (count) =>
    `[a]: http://${"x".repeat(count)}\n\n${words(count, (word) => `[a] ${word}\n\n`)}`,
};

export const wordsIn = (text) => text.match(/w\d+/g)?.join();
