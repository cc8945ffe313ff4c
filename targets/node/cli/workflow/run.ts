import { ulid } from "ulid";
import type { CompiledGraph, GraphResult } from "../../../../src/core/graph/compiled-graph.js";
import type { EventStream } from "../../../../src/core/journal/event-stream.js";
import type { Answers } from "../../../../src/core/journal/program.js";
import { getOwn } from "../../../../src/core/json.js";
import type { Store } from "../../../../src/core/ports/store.js";
import {
  compileWorkflow,
  type WorkflowDefinition,
  type WorkflowState,
} from "../../../../src/core/workflows/index.js";
import { constraintsOf } from "../../../../src/core/workflows/nodes/compute.js";
import { pausedNote } from "../approvals.js";
import { LEASE_MS, withModel } from "../conversation.js";
import { EXIT } from "../exit.js";
import type { Flags } from "../flags.js";
import { follow } from "../follow.js";
import { localAgent } from "../local-agent.js";
import type { Opened } from "../open-choice.js";
import { stopSignal } from "../signals.js";
import { commandLine, unremembered } from "../summary.js";
import { note, print } from "../terminal.js";
import { checkBindings, loadBindings, NO_MODEL, withAgent } from "./load.js";

type Result = GraphResult<WorkflowState>;

interface Setup {
  file: string;
  workflow: WorkflowDefinition;
  store: Store;
  flags: Flags;
}

/** One thread of a workflow, followed in the terminal. */
export class WorkflowRun {
  private constructor(
    private readonly graph: CompiledGraph<WorkflowState>,
    private readonly thread: string,
    private readonly setup: Setup,
  ) {}

  /** Opens a model only if an agent node needs one, and only once nothing else is missing. */
  static async use<T>(setup: Setup, work: (run: WorkflowRun) => Promise<T>): Promise<T> {
    const { workflow, store, flags } = setup;
    const { thread = ulid() } = flags;
    const local = await localAgent(flags);
    const bindings = await loadBindings(flags);
    checkBindings(workflow, bindings, local);
    const runWith = (opened: Opened) =>
      work(
        new WorkflowRun(
          compileWorkflow(workflow, { ...withAgent(bindings, opened, local, store), store }),
          thread,
          setup,
        ),
      );

    const { agent, agents = {} } = bindings;
    const needsModel = workflow.nodes.some((node) => {
      if (node.type === "compute" || node.type === "handler") return constraintsOf(node).llm_allowed;
      return (
        !agent &&
        (node.type === "team" || (node.type === "agent" && !getOwn(agents, node.profile ?? node.role ?? "")))
      );
    });
    if (!needsModel) return runWith(NO_MODEL);
    const isOld = (await store.read(thread, { to: 1 })).length > 0;
    return withModel(flags, thread, isOld, runWith);
  }

  start(input: WorkflowState): Promise<number> {
    const { workflow, flags } = this.setup;
    const metadata = { workflow: workflow.name, preset: flags.preset };
    return this.#follow(
      this.graph.stream(input, { thread: this.thread, metadata, signal: stopSignal(), leaseMs: LEASE_MS }),
    );
  }

  resume(answers?: Answers): Promise<number> {
    return this.#follow(this.#resumed(answers));
  }

  #resumed(answers?: Answers): EventStream<Result> {
    const options = { signal: stopSignal(), leaseMs: LEASE_MS, takeover: this.setup.flags.takeover };
    return this.graph.resumeStream(this.thread, answers, { ...options, ifBusy: "queue" });
  }

  async #follow(first: EventStream<Result>): Promise<number> {
    return this.#end(
      await follow(first, (answers) => this.#resumed(answers), this.setup.flags, this.#resumeCommand()),
    );
  }

  #end({ status, reason, state, interrupts, waits }: Result): number {
    const command = this.#resumeCommand();
    if (status === "paused") pausedNote({ interrupts, waits }, command);
    else if (reason === "denied") note("Stopped: a step was rejected.", "yellow");
    else if (reason) note(`Stopped: ${reason}. To go on, run:\n  ${command}`, "yellow");
    else if (!this.setup.flags.json) print(JSON.stringify(state, null, 2));
    note(`thread ${this.thread}`, "dim");
    return EXIT[status];
  }

  #resumeCommand(): string {
    const { file, flags } = this.setup;
    return commandLine("workflow", "resume", file, this.thread, ...unremembered(flags));
  }
}
