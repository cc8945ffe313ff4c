import { parseWorkflows } from "../../../../src/core/workflows/index.js";
import type { Command } from "../flags.js";
import { note, oneLine, printJson, printTable } from "../terminal.js";
import { allVerticals, localSkills, verticalNamed } from "../verticals.js";

export const verticals: Command = {
  summary: "List the verticals, with their workflows",
  operands: [],
  flags: ["json"],
  async run(_, flags) {
    const rows = (await allVerticals()).map(
      ({ name, description, workflows, teams = {}, skills = [], cases = [] }) => ({
        name,
        description,
        workflows: Object.keys(workflows ? parseWorkflows(workflows) : {}),
        teams: Object.keys(teams),
        skills: skills.map((skill) => skill.name),
        cases: cases.length,
      }),
    );
    if (flags.json) return rows.forEach(printJson);
    printTable([
      ["VERTICAL", "WORKFLOWS", "DOES"],
      ...rows.map(({ name, workflows, description }) => [name, workflows.join(" "), description]),
    ]);
  },
};

export const skills: Command = {
  summary: "List the skills that the agent has here",
  operands: [],
  flags: ["vertical", "json"],
  async run(_, flags) {
    const own = flags.vertical
      ? ((await verticalNamed(flags.vertical)).skills ?? []).map((skill) => ({
          ...skill,
          from: `${flags.vertical}`,
        }))
      : [];
    const rows = [
      ...new Map(
        [...own, ...(await localSkills())].map(({ name, description, from }) => [
          name,
          { name, description, from },
        ]),
      ).values(),
    ];
    if (flags.json) return rows.forEach(printJson);
    if (!rows.length) return note("There are none. Put NAME/SKILL.md in .agents/skills or ~/.victor/skills.");
    printTable([
      ["SKILL", "FROM", "DOES"],
      ...rows.map(({ name, from, description }) => [name, from, oneLine(description, 80)]),
    ]);
  },
};
