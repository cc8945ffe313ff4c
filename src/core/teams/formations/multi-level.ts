import type { Member } from "../options.js";
import type { Formation } from "../plan.js";
import { invalidTeam } from "../roster.js";
import { delegate } from "./hierarchical.js";

const MAX_LEVELS = 3;

/**
 * A hierarchy of hierarchies: whoever has members below divides what it is given among them. The tree is the
 * one that `reportsTo` spells out, or else a binary one in the order of the members.
 */
export const multiLevelHierarchy: Formation = (runner, plan) => {
  const [top, workers] = [runner.roster.required("supervisor"), runner.roster.workers()];
  const all = [top, ...workers];
  const isSpelledOut = workers.some(({ reportsTo }) => reportsTo);
  const above = (member: Member, index: number) => {
    if (!isSpelledOut) return all[Math.floor(index / 2)];
    const { id, reportsTo = top.id } = member;
    return reportsTo === top.id ? top : runner.roster.named(reportsTo, `The reportsTo of "${id}"`);
  };
  const superiors = workers.map(above);
  const placed = new Set<Member>();

  function below(superior: Member, level: number): Member[] {
    return workers.flatMap((member, index) => {
      if (superiors[index] !== superior) return [];
      if (level > MAX_LEVELS)
        throw invalidTeam(`"${member.id}" is below level ${MAX_LEVELS}, the deepest that a hierarchy has.`);
      placed.add(member);
      const members = below(member, level + 1);
      if (!members.length) return member;
      const { id, role, goal } = member;
      const staff = [
        { ...member, teamRole: "supervisor" as const },
        ...members,
        ...runner.roster.all("subagent"),
      ];
      return {
        id,
        role,
        goal,
        team: runner.form({
          formation: "hierarchical",
          members: staff,
          maxToolCalls: runner.options.maxToolCalls,
        }),
      };
    });
  }

  const branches = below(top, 2);
  const lost = workers.find((member) => !placed.has(member));
  if (lost) throw invalidTeam(`The reportsTo of "${lost.id}" goes in a circle.`);
  delegate(runner, plan, top, branches);
};
