// Cases of the Berkeley Function Calling Leaderboard (Apache-2.0), and their scoring.
import { join } from "node:path";
import { readJsonLines, SPLIT } from "./cases.mjs";
import { seeded } from "./fixtures.mjs";

const SETS = ["simple_python", "multiple", "parallel", "irrelevance"];
const SEED = 6;
/** Which of each shuffled set. */
const RANGES = { "held-out": [0, 50], tuning: [50, 75] };
const JSON_TYPES = { dict: "object", float: "number", tuple: "array", any: undefined };

export function bfclCases() {
  if (!process.env.VICTOR_TEST_DATA) throw new Error("Set VICTOR_TEST_DATA to the folder that holds bfcl/.");
  const read = (...path) => readJsonLines(join(process.env.VICTOR_TEST_DATA, "bfcl", ...path));
  return SETS.flatMap((kind) => {
    const file = `BFCL_v4_${kind}.json`;
    const answers = kind === "irrelevance" ? [] : read("possible_answer", file);
    const random = seeded(SEED);
    return read(file)
      .map((item) => ({ item, rank: random.next() }))
      .sort((a, b) => a.rank - b.rank)
      .slice(...RANGES[SPLIT])
      .map(({ item }) => ({
        id: item.id,
        kind,
        question: item.question[0][0].content,
        tools: item.function.map(({ name, description, parameters }) => ({
          name: toolName(name),
          description,
          schema: asJsonSchema(parameters),
        })),
        expected: answers.find(({ id }) => id === item.id)?.ground_truth ?? [],
      }));
  });
}

const toolName = (name) => name.replaceAll(".", "_");

function asJsonSchema({ type, properties, items, optional: _, ...rest }) {
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, asJsonSchema(field)]);
  const schema = {
    type: type in JSON_TYPES ? JSON_TYPES[type] : type,
    properties: properties && Object.fromEntries(fields),
    items: items && asJsonSchema(items),
    ...rest,
  };
  return JSON.parse(JSON.stringify(schema));
}

/** Whether the calls are the expected ones, in any order, with none over. */
export function isRight(calls, [first, ...others]) {
  if (!first) return !calls.length;
  const [[name, accepted]] = Object.entries(first);
  return calls.some(
    (call, index) =>
      call.name === toolName(name) &&
      hasAccepted(call.args, accepted) &&
      isRight(calls.toSpliced(index, 1), others),
  );
}

/** `accepted` lists the right values of each field. An empty string among them lets the field be left out. */
function hasAccepted(object, accepted) {
  return (
    Object.keys(object).every((key) => key in accepted) &&
    Object.entries(accepted).every(([key, values]) =>
      key in object ? values.some((value) => matches(object[key], value)) : values.includes(""),
    )
  );
}

function matches(value, wanted) {
  if (typeof wanted === "string") return typeof value === "string" && loosely(value) === loosely(wanted);
  if (Array.isArray(wanted)) {
    return (
      Array.isArray(value) &&
      value.length === wanted.length &&
      wanted.every((item, index) => matches(value[index], item))
    );
  }
  if (wanted && typeof wanted === "object")
    return !!value && typeof value === "object" && hasAccepted(value, wanted);
  return value === wanted;
}

/** The leaderboard compares text without case, spaces and some punctuation. */
const loosely = (text) =>
  text
    .toLowerCase()
    .replace(/[ ,./\-_*^]/g, "")
    .replaceAll("'", '"');
