import { ulid } from "ulid";
import { Agent } from "../../../../src/core/agent/agent.js";
import type { EventStream } from "../../../../src/core/journal/event-stream.js";
import type { Answers } from "../../../../src/core/journal/program.js";
import type { Model } from "../../../../src/core/ports/model.js";
import type { Store } from "../../../../src/core/ports/store.js";
import {
  compileTeam,
  parseTeam,
  type Team,
  type TeamDefinition,
  type TeamResult,
} from "../../../../src/core/teams/index.js";
import { gitWorktrees } from "../../worktrees.js";
import { checkLocal } from "../airgap.js";
import { answersFrom, pausedNote } from "../approvals.js";
import { LEASE_MS, withModel } from "../conversation.js";
import { withThreads } from "../data.js";
import { EXIT, usageError } from "../exit.js";
import { AGENT_FLAGS, type Command, type Flags } from "../flags.js";
import { follow } from "../follow.js";
import { assemble, localAgent } from "../local-agent.js";
import { openModel, parseModel } from "../providers.js";
import { stopSignal, windDown } from "../signals.js";
import { promptFrom } from "../stdin.js";
import { commandLine, unremembered } from "../summary.js";
import { note, print } from "../terminal.js";
import { readText } from "../text-file.js";
import { readThread } from "../thread.js";

type Begin = (team: Team, resumed: (answers?: Answers) => EventStream<TeamResult>) => EventStream<TeamResult>;

export const runTeam: Command = {
  summary: "Give a task to the team in a YAML file. Piped input follows the task",
  operands: ["<file>", "[task...]"],
  flags: ["thread", ...AGENT_FLAGS],
  async run([file = "", ...words], flags) {
    const definition = load(file);
    const task = await promptFrom(words, `victor team run ${file}`);
    const { thread = ulid(), preset } = flags;
    const options = { thread, metadata: { team: true, preset }, signal: stopSignal(), leaseMs: LEASE_MS };
    return withThreads(flags, "create", (store) =>
      work(file, definition, store, { ...flags, thread }, (team) => team.stream(task, options)),
    );
  },
};

export const resumeTeam: Command = {
  summary: "Continue a team that paused, was interrupted or crashed",
  operands: ["<file>", "<thread>"],
  flags: ["answer", "approve", "decline", "takeover", ...AGENT_FLAGS],
  run: ([file = "", thread = ""], flags) =>
    withThreads(flags, "existing", async (store) => {
      const { interrupts, metadata } = await readThread(store, thread);
      const { team, preset } = (metadata ?? {}) as { team?: boolean; preset?: string };
      if (!team) throw usageError(`Thread "${thread}" was not started by victor team run.`);
      const answers = answersFrom(flags, interrupts);
      return work(file, load(file), store, { preset, ...flags, thread }, (_, resumed) => resumed(answers));
    }),
};

const load = (file: string) => parseTeam(readText(file), { file, env: process.env });

function modelsIn({ model, members }: TeamDefinition): string[] {
  return [
    model,
    ...members.flatMap((member) => [member.model, ...(member.team ? modelsIn(member.team) : [])]),
  ].flatMap((name) => name ?? []);
}

async function work(
  file: string,
  definition: TeamDefinition,
  store: Store,
  flags: Flags & { thread: string },
  begin: Begin,
) {
  const { thread, takeover } = flags;
  const local = await localAgent(flags);
  const isOld = (await store.read(thread, { to: 1 })).length > 0;
  const models: Record<string, Model> = {};
  const command = commandLine("team", "resume", file, thread, ...unremembered(flags));

  // The team's own model stands in for --model, so that none is looked for or downloaded in vain.
  const { model = flags.profile ? undefined : definition.model } = flags;
  return withModel({ ...flags, model }, thread, isOld, async (opened) => {
    const shared = { ...definition, model: undefined };
    try {
      for (const name of new Set(modelsIn(shared))) {
        models[name] = name === model ? opened.model : await openModel(parseModel(name));
        checkLocal(models[name]);
      }
      const agent = new Agent(assemble(local, opened, store, true).options);
      const team = compileTeam(shared, {
        agent,
        models,
        isolate: gitWorktrees(".", { sandbox: local.sandbox }),
      });
      const resumed = (answers?: Answers) =>
        team.resumeStream(thread, answers, {
          signal: stopSignal(),
          leaseMs: LEASE_MS,
          takeover,
          ifBusy: "queue",
        });
      return end(await follow(begin(team, resumed), resumed, flags, command, true), flags, command);
    } finally {
      for (const other of Object.values(models)) await windDown(other.close?.());
    }
  });
}

function end(
  { status, reason, problem, warning, output, turns, interrupts, waits, thread }: TeamResult,
  flags: Flags,
  command: string,
): number {
  if (output && !flags.json) print(output);
  for (const [member, workspace] of new Map(
    turns.flatMap(({ member, workspace }) => (workspace ? [[member, workspace]] : [])),
  ))
    note(`The work of ${member} is in ${workspace}`);
  if (warning) note(warning, "yellow");
  if (status === "paused") pausedNote({ interrupts, waits }, command);
  if (reason) note(`Stopped: ${reason}. ${problem ?? `To go on, run:\n  ${command}`}`, "yellow");
  note(`thread ${thread}`, "dim");
  return EXIT[status];
}
