import * as v from "valibot";
import { type Files, type Middleware, type RunContext, tool, VictorError } from "../index.js";
import { checkSpelling, decodeFile, encodingNote, withoutSecrets } from "../tools/index.js";

const MAX_SKILL_BYTES = 200_000;
const MAX_DESCRIPTION_CHARS = 200;

/**
 * Instructions for one kind of task. The prompt holds only the name and description until the model asks for
 * the rest.
 */
export interface Skill {
  name: string;
  /** Tells the model when the skill applies. Its first 200 characters are shown. */
  description: string;
  instructions: string;
  /** The names of the tools that it needs. An agent that lacks one is refused the skill. */
  requiredTools?: readonly string[];
  /** How many tool calls the model may make in that turn once it has the skill. */
  maxToolCalls?: number;
  /** Gives a file that the instructions name. */
  read?(path: string): Promise<string>;
}

const MEMBERS = ["name", "description", "instructions", "requiredTools", "maxToolCalls", "read"];

const text = v.pipe(v.string(), v.trim(), v.nonEmpty("must not be empty"));
const FIELDS = v.object({
  name: v.pipe(text, v.regex(/^[\w -]{1,64}$/, 'must be up to 64 letters, digits, spaces, "_" or "-"')),
  description: text,
  prompt_fragment: text,
  required_tools: v.nullish(v.array(text)),
  max_tool_calls: v.nullish(v.pipe(v.union([v.number(), text]), v.toNumber(), v.integer(), v.minValue(0))),
});

/**
 * Reads a skill from the text of a SKILL.md, or of a YAML file in Victor's format. `name` is used if the text
 * gives none.
 */
export async function parseSkill(content: string, name?: string): Promise<Skill> {
  const { parse } = await import("yaml");
  const whole = content
    .trim()
    .replace(/\r\n?/g, "\n")
    .replace(/^```\w*\n(.*)\n```$/s, "$1")
    .replace(/^(\w+:)\u00a0/gm, "$1 ");
  if (!whole) throw new VictorError("invalid_skill", "It is empty.");
  const [, front, body] = /^--- *\n([\s\S]*?)\n--- *(?:\n|$)([\s\S]*)/.exec(whole) ?? [];
  let written: unknown;
  try {
    // People write a colon in a description and leave it unquoted, which YAML does not allow.
    const quoted = (front ?? whole).replace(
      /^(description: +)([^"'>|\n].*: .*)$/im,
      (_, key, value) => key + JSON.stringify(value),
    );
    written = parse(quoted, { logLevel: "error" });
  } catch (error) {
    throw new VictorError("invalid_skill", (error as Error).message.split("\n")[0] as string);
  }
  const entries = Object.entries(typeof written === "object" && written ? written : {});
  const fields = Object.fromEntries(
    entries.map(([key, value]) => [key.toLowerCase().replace(/[ -]/g, "_"), value]),
  );
  const { success, output, issues } = v.safeParse(FIELDS, {
    name,
    ...fields,
    ...(front !== undefined && { prompt_fragment: body }),
  });
  if (!success) {
    const [{ input, message }] = issues;
    const field =
      front !== undefined && v.getDotPath(issues[0]) === "prompt_fragment"
        ? "The text after the front matter"
        : `"${v.getDotPath(issues[0])}"`;
    throw new VictorError(
      "invalid_skill",
      `${field} ${input === undefined ? "is missing" : message.replace(/^Invalid type/, "is wrong")}.`,
    );
  }
  const { description, prompt_fragment: instructions, required_tools, max_tool_calls } = output;
  return {
    name: output.name,
    description,
    instructions,
    requiredTools: required_tools ?? undefined,
    maxToolCalls: max_tool_calls ?? undefined,
  };
}

/**
 * Reads the skills in a folder: each `NAME/SKILL.md` and `NAME.yaml`. One that cannot be read is listed in
 * `problems`, and does not hide the others. `notes` names each file whose encoding had to be guessed.
 */
export async function readSkills(
  allFiles: Files,
  folder = ".",
): Promise<{ skills: Skill[]; problems: string[]; notes: string[] }> {
  const { files } = withoutSecrets({ files: allFiles });
  const found = { skills: [] as Skill[], problems: [] as string[], notes: [] as string[] };
  const fileAt = async (path: string) => {
    if (((await files.stat(path))?.size ?? 0) > MAX_SKILL_BYTES)
      throw new VictorError("file_too_large", `It has over ${MAX_SKILL_BYTES / 1000} kB.`);
    const file = decodeFile(await files.read(path));
    return { text: file.text, note: encodingNote(path.replace(/^\.\//, ""), file) };
  };
  for (const { name, kind } of (await files.stat(folder))?.kind === "directory"
    ? await files.list(folder)
    : []) {
    const own = `${folder}/${name}`;
    const inside =
      kind === "directory" &&
      (await files.list(own)).find((entry) => entry.name.toLowerCase() === "skill.md");
    const path = inside ? `${own}/${inside.name}` : kind === "file" && /\.ya?ml$/i.test(name) && own;
    if (!path) continue;
    const read = async (wanted: string) => {
      const resolved = await files.resolve(`${own}/${wanted}`);
      if (!resolved.startsWith(`${await files.resolve(own)}/`))
        throw new VictorError("outside_workspace", `"${wanted}" is not in the skill's folder.`);
      const { text, note } = await fileAt(resolved);
      return note ? `${text}\n[${note}]` : text;
    };
    try {
      const { text, note } = await fileAt(path);
      if (note) found.notes.push(note);
      found.skills.push({
        ...(await parseSkill(text, name.replace(/\.ya?ml$/i, ""))),
        read: inside ? read : undefined,
      });
    } catch (error) {
      found.problems.push(`${path.replace(/^\.\//, "")}: ${(error as Error).message}`);
    }
  }
  return found;
}

/**
 * Middleware that offers these skills to the model through the tool `use_skill`. The instructions arrive as
 * its result, at the end of the prompt, so the prompt cache stays valid. Of two skills with one name, the
 * later counts.
 */
export function skills(all: readonly Skill[]): Middleware {
  for (const skill of all) checkSpelling(`Skill "${skill.name}"`, Object.keys(skill), MEMBERS);
  const byName = new Map(all.map((skill) => [skill.name, skill]));
  const names = [...byName.keys()].sort();
  const CALLS_LEFT = "victor.skill.calls";
  const listed = names.map(
    (name) =>
      `- ${name}: ${byName.get(name)?.description.replace(/\s+/g, " ").slice(0, MAX_DESCRIPTION_CHARS)}`,
  );

  const useSkill = tool({
    name: "use_skill",
    description: `Get a skill's instructions before a task that it fits, or with file, a file that they name.\n${listed.join("\n")}`,
    input: v.object({ name: v.picklist(names), file: v.optional(v.string()) }),
    effects: ["read"],
    async execute({ name, file }, ctx: RunContext) {
      const { instructions, read, maxToolCalls } = byName.get(name) as Skill;
      if (file) return read ? read(file) : Promise.reject(new Error("This skill has no files."));
      if (maxToolCalls !== undefined)
        await ctx
          .state("workflow")
          .update<number>(CALLS_LEFT, (left = maxToolCalls) => Math.min(left, maxToolCalls));
      return instructions;
    },
  });

  return {
    tools: names.length ? [useSkill] : [],
    async tool(call, turn, next) {
      if (call.tool.name === useSkill.name) {
        const needed = byName.get((call.args as { name?: string } | null)?.name ?? "")?.requiredTools ?? [];
        const lacking = needed.filter((name) => !turn.tools.some((offered) => offered.name === name));
        return lacking.length
          ? { output: `This skill needs tools that you lack: ${lacking.join(", ")}.`, isError: true }
          : next(call);
      }
      const state = turn.state("workflow");
      const isSpent =
        (await state.get(CALLS_LEFT)) !== undefined &&
        (await state.update<number>(CALLS_LEFT, (left = 0) => left - 1)) < 0;
      return isSpent
        ? { output: "The skill's tool calls are used. Answer with what you have.", isError: true }
        : next(call);
    },
  };
}
