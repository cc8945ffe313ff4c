import type { Agent } from "../agent/agent.js";
import type { Schema } from "../agent/schema.js";
import { digestOf } from "../digest.js";
import { asVictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import { contextOf, type RunContext, scopeOf } from "../journal/context.js";
import { Pause, type Scope } from "../journal/scope.js";
import type { Json } from "../json.js";
import { admitted } from "./admission.js";
import { agentOf, merged, middlewareOf } from "./member-agent.js";
import type { Member, TeamOptions } from "./options.js";
import { Roster } from "./roster.js";
import { type MemberTurn, paragraphs } from "./state.js";
import type { Team } from "./team.js";

export type Decided<T> = MemberTurn & { decision?: T };
type Attempt = Omit<MemberTurn, "member">;

/** What a formation puts to work. A member that fails is a turn with an `error`, and never an exception. */
export class MemberRunner {
  readonly roster: Roster;
  readonly #agents = new Map<Member, Agent>();
  readonly #teams = new Map<Member, Team>();

  constructor(
    readonly options: TeamOptions,
    /** Makes a team from options. It is handed in, since a team is made of formations. */
    readonly form: (options: TeamOptions) => Team,
  ) {
    this.roster = new Roster(options);
  }

  /** Throws unless each member has what it needs to work. */
  check(): void {
    for (const member of this.options.members) {
      if (member.team) this.#teamOf(member, member.team).check();
      else this.#agentOf(member);
    }
  }

  /** `mayRetry` is asked after each error. The member then goes on from where it was, and repeats no call. */
  ask(member: Member, prompt: string, ctx: RunContext, mayRetry?: () => boolean): Promise<MemberTurn> {
    return this.#turn(member, prompt, undefined, ctx, mayRetry);
  }

  /** As `ask`, for typed output. `outputOf` says which part of it other members are shown. */
  async decide<T>(
    member: Member,
    prompt: string,
    schema: Schema<T>,
    outputOf: (decision: T) => string,
    ctx: RunContext,
  ): Promise<Decided<T>> {
    const turn = (await this.#turn(member, prompt, schema, ctx)) as Decided<T>;
    return turn.error ? turn : { ...turn, output: outputOf(turn.decision as T) };
  }

  #turn(
    member: Member,
    prompt: string,
    schema: Schema | undefined,
    ctx: RunContext,
    mayRetry?: () => boolean,
  ): Promise<MemberTurn> {
    const node = scopeOf(ctx);
    const persist = (scope: Scope): Promise<Attempt> =>
      this.#attempt(member, prompt, schema, scope).catch((error) => {
        if (error instanceof Pause || scope.signal.aborted) throw error;
        if (!member.team && mayRetry?.()) {
          scope.forget("run");
          return persist(scope);
        }
        const { code, message } = asVictorError(error, "run_failed", "Its run");
        return { output: "", error: { code, message } };
      });
    const visit = async (scope: Scope): Promise<MemberTurn> => {
      const attempt = await persist(scope);
      scope.emit({
        type: "member_end",
        member: member.id,
        output: attempt.output,
        ...(attempt.error && { error: attempt.error }),
      });
      return { member: member.id, ...attempt };
    };
    return node.spawn(`member:${member.id}`, visit, {
      origin: { ...node.environment.origin, member: member.id },
    });
  }

  async #attempt(member: Member, prompt: string, schema: Schema | undefined, scope: Scope): Promise<Attempt> {
    const { id, team, teamRole = "member" } = member;
    const place = `${teamScopeOf(scope).path}/member:${id}`;
    // A member's turns are runs of their own. Under one name, they find their slot and its cache again.
    scope.conversation = scope.run.journal.thread + place;
    const own =
      teamRole === "member"
        ? await this.options.isolate?.(await workspaceName(id, scope.run.turn.id + place))
        : undefined;
    if (own) scope.ports = own;
    const parent = contextOf(scope);
    const start = () => scope.emit({ type: "member_start", member: id });

    const run = async (speaker: Member, input: string): Promise<Attempt> => {
      const agent = this.#agentOf(speaker);
      const { model } = agent.options;
      // A failure here comes again with the first request, which is retried and reported.
      if (!this.options.slots) await model.load?.({ signal: scope.signal }).catch(() => {});
      const { reason, text, output } = await admitted(scope, id, model, this.options.slots, () => {
        if (speaker === member) start();
        return agent.run(input, { parent, output: schema });
      });
      if (reason) return { output: text, error: { code: reason, message: `It stopped short (${reason}).` } };
      return { output: text, decision: output as Json };
    };
    if (!team)
      return { ...(await run(member, paragraphs(introduction(member), prompt))), workspace: own?.location };

    start();
    const { reason, problem, output, turns } = await this.#teamOf(member, team).run(prompt, {
      parent,
      key: "team",
    });
    const whole = { output, turns, workspace: own?.location };
    if (reason) return { ...whole, error: { code: reason, message: problem ?? reason } };
    if (!schema) return whole;
    // A team answers in words, so a model puts them into the shape that was asked for.
    return {
      ...whole,
      ...(await run(
        { id, ...merged(member, team.options, this.options), tools: [] },
        paragraphs(introduction(member), prompt, `Your team's answer:\n${output}`),
      )),
    };
  }

  #agentOf(member: Member): Agent {
    return getOrCreate(this.#agents, member, () => agentOf(member, this.options));
  }

  /** An inner team takes from this one whatever it does not set itself. */
  #teamOf(member: Member, team: Team): Team {
    return getOrCreate(this.#teams, member, () => {
      const { options } = team;
      const { slots, isolate } = this.options;
      const use = [
        ...new Set([...middlewareOf(this.options), ...middlewareOf(member), ...middlewareOf(options)]),
      ];
      const { budget = options.budget, maxToolCalls = options.maxToolCalls } = member;
      return this.form({
        slots,
        ...options,
        ...merged(member, options, this.options),
        use,
        budget,
        maxToolCalls,
        isBound: !!isolate || this.options.isBound,
      });
    });
  }
}

/** It comes first in the prompt and not in the system prompt, so that members with the same tools share a prefix. */
function introduction({ id, role, goal }: Member): string {
  return [`You are ${id}${role && role !== id ? `, the team's ${role}` : ""}.`, goal?.trim()]
    .filter(Boolean)
    .join(" ");
}

/** The nearest run above a member is its team's. */
function teamScopeOf(member: Scope): Scope {
  let scope = member;
  while (scope.parent && scope.parent.environment.origin.runId === member.environment.origin.runId)
    scope = scope.parent;
  return scope;
}

async function workspaceName(id: string, place: string): Promise<string> {
  const tag = (await digestOf(place)).replace(/\W/g, "").slice(0, 8).toLowerCase();
  return `${
    id
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .replace(/^-|-$/g, "") || "member"
  }-${tag}`;
}
