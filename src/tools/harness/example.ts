// Runs the call that a request gives as its example, such as `slug("a b")`.
import { namesIn, quotedIn } from "./names.js";
import type { Task, Work } from "./task.js";
import { inQuotes, type Trial } from "./trial.js";

const MARK = "=> ";
const EXPECTED = "what it should give";

/** The first call in a text that has arguments, with what is chained to it. */
export function callIn(text: string): string | undefined {
  for (const { 0: start, index } of text.matchAll(/(?:new )?[A-Za-z_$][\w$.]*\((?!\))/g)) {
    let [depth, end] = [0, 0];
    for (const part of text.slice(index).matchAll(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.\w+|./gsy)) {
      if (end && !depth && !/^(?:\.\w|\()/.test(part[0])) break;
      depth += Number(part[0] === "(") - Number(part[0] === ")");
      if (!depth && part.index >= start.length) end = part.index + part[0].length;
    }
    if (end) return text.slice(index, index + end);
  }
  return undefined;
}

/** A command that prints what `call` gives, where the file at `path` defines it. */
export function commandFor(call: string, path: string): string | undefined {
  const [, head, dot] = /^(?:new )?([\w$]+)(\.?)/.exec(call) ?? [];
  if (/\.[cm]?js$/.test(path)) {
    // In `lib.parse(...)`, the first name stands for the whole package.
    const source = JSON.stringify(dot ? "./" : `./${path}`);
    const script = `import(require("url").pathToFileURL(require.resolve(${source}))).then(async (m) => { const ${head} = m.${head} ?? m.default?.${head} ?? m.default ?? m; let r; try { r = await ${call} } catch (e) { r = e } console.log("${MARK}" + (Array.isArray(r) || r?.constructor === Object ? JSON.stringify(r) : String(r))) })`;
    return `node -e ${inQuotes(script)}`;
  }
  const [, module] = /^(?:src\/)?([\w/]+?)(?:\/__init__)?\.py$/.exec(path) ?? [];
  if (!module) return undefined;
  const name = module.replaceAll("/", ".");
  const script = `import sys, datetime, ${name}\nglobals().update(vars(sys.modules["${name}"]))\ntry: r = ${call}\nexcept Exception as e: r = repr(e)\nprint("${MARK}" + str(r))`;
  return `PYTHONPATH=src python3 -B -c ${inQuotes(script)}`;
}

/** One spelling for the values that a person and a program write differently. */
const plain = (value: string) =>
  value
    .trim()
    .replace(/^(?:True|False)$/, (word) => word.toLowerCase())
    .replace(/^None$/, "null")
    .replace(/^[[{(].*/, (list) => list.replaceAll("'", '"').replace(/([,:]) /g, "$1"));

/** The values that a text gives: in quotes, in brackets, or bare. */
export function valuesIn(text: string): string[] {
  const lists = text.match(/\[[^\n]*?\]|\{[^\n]*?\}/g) ?? [];
  const rest = lists.reduce((rest, list) => rest.replace(list, " "), text).replaceAll("`", " ");
  const quoted = quotedIn(rest);
  const others = quoted.reduce((rest, value) => rest.replace(value, " "), rest);
  const bare =
    others.match(/(?<![\w.])(?:-?\d[\w.]*\w|-?\d|true|false|null|undefined|None|NaN)(?!\w)/gi) ?? [];
  return [...new Set([...lists, ...quoted, ...bare].map(plain))];
}

/** The request's example as a trial, if it has one that runs here and does not yet give what it should. */
export async function exampleTrial(
  work: Work,
  task: Task,
  path: string,
  field?: string,
): Promise<Trial | undefined> {
  const { job } = work;
  const written = callIn(task.text);
  const call = written && (field ? `${written}["${field}"]` : written);
  const command = call && job.has("shell") && commandFor(call, path);
  if (!command) return undefined;
  const run = async () => {
    const { text } = await job.call("shell", { command });
    const line = text.split("\n").find((own) => own.startsWith(MARK.trim()));
    return line === undefined ? undefined : plain(line.slice(MARK.length));
  };
  let rest = task.text;
  for (let other: string | undefined = written; other; other = callIn(rest)) rest = rest.replace(other, " ");
  const given = valuesIn(rest);
  const before = given.length ? await run() : undefined;
  if (before === undefined || /^(?:ReferenceError|NameError)\b/.test(before)) return undefined;
  // A request may speak of one field of the result, as in "gives secure: false".
  const spoken = namesIn(rest).find((name) => before.startsWith("{") && before.includes(`"${name}":`));
  if (spoken && !field && !given.some((value) => value.startsWith("{")))
    return exampleTrial(work, task, path, spoken);
  const values = given.filter((value) => value !== before);
  const question = { system: "Read this bug report.", turns: [task.text], maxTokens: 100 };
  const expected =
    values.length > 1 ? (await job.fill(question, { [EXPECTED]: { enum: values } }))[EXPECTED] : values[0];
  if (typeof expected !== "string") return undefined;
  const loosely = `${MARK}${expected}`.replace(/[ "']/g, "").toLowerCase();
  return {
    probe: `${command} | tr -d " \\"'" | sed s/None/null/ | grep -qixF ${inQuotes(loosely)}`,
    async run() {
      const result = await run();
      const passes = result === expected;
      const gives = result === undefined ? "could not be run" : `gives ${result}`;
      return {
        passes,
        text: `\`${call}\` ${gives}${passes ? ", as it should" : `, and should give ${expected}`}.`,
      };
    },
  };
}
