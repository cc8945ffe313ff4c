import { jsonSchema } from "../../core/agent/json-schema.js";
import { Session } from "../../core/agent/session.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import { detailOf } from "../../core/inspect/detail.js";
import { type ForkRequest, forkThread, recordedResults } from "../../core/inspect/fork.js";
import { trialIn } from "../../core/inspect/trace.js";
import { checkReadable } from "../../core/journal/entry.js";
import { threadNotFound } from "../../core/journal/root-run.js";
import { throwStoreFailure } from "../../core/journal/store-failures.js";
import { EVALUATED, isTrialThread } from "../../core/journal/trial.js";
import type { Json } from "../../core/json.js";
import type { Entry } from "../../core/ports/store.js";
import { split } from "../../core/records/owners.js";
import type { Caller, Offered } from "../catalog.js";
import type { Host } from "../http/host.js";
import { writeTarget } from "../http/targets.js";
import { Threads, type Visit } from "../http/threads.js";
import type { Models } from "./models.js";
import { graphOf, offeredFor } from "./runnables.js";

/** What the inspector works with. */
export interface Bench {
  host: Host;
  models: Models;
  /** What to do about a thread that nothing here can run. */
  advice: string;
}

/** The server's threads, as staff reach them through the inspector. With no owner, these are the threads of none. */
export class InspectedThreads extends Threads {
  constructor(
    private readonly bench: Bench,
    private readonly staff: Caller,
    owner: string | undefined,
    private readonly request: Visit,
  ) {
    super(bench.host, staff, owner, request);
  }

  /** They lack the values that a policy holds back, which only a thread's interrupts show. */
  async entries(id: string): Promise<Entry[]> {
    await this.checkRead(id);
    const entries = await this.catalog.store.read(this.storedId(id)).catch(throwStoreFailure);
    if (!entries.length && id.startsWith(EVALUATED))
      throw new VictorError(
        "thread_not_found",
        "This store does not have that run of an evaluation. Inspect the database in which it was kept: for victor eval, the project's, with plain victor inspect.",
      );
    if (!entries.length) throw threadNotFound(id);
    checkReadable(entries);
    return entries;
  }

  async offeredFor(id: string, entries: readonly Entry[]): Promise<Offered[]> {
    return offeredFor(this.catalog, this.storedId(id), { path: "", entries });
  }

  override async targetOf(id: string): Promise<Offered> {
    const [offered, other] = await this.offeredFor(id, await this.entries(id));
    if (offered && other)
      throw invalidArgument(
        `This thread does not say what ran it, and both "${offered.name}" and "${other.name}" fit it. Give the inspector only the right one.`,
      );
    if (offered) return offered;
    throw new VictorError(
      "not_found",
      `The inspector does not have the agent, graph or team that runs this thread. ${this.bench.advice}`,
    );
  }

  /** Staff do not speak in an owner's name, but a fork is theirs. */
  override async checkRun(...args: Parameters<Threads["checkRun"]>): Promise<void> {
    const [id] = args;
    return trialIn(await this.entries(id))?.from ? this.#checkFork(id) : super.checkRun(...args);
  }

  /** What the original gave for the calls that a fork has open, if the caller may read it. */
  async recordedResults(entries: readonly Entry[]): Promise<Record<string, Json>> {
    const { from } = trialIn(entries) ?? {};
    if (!from || !(await this.permissions.allows({ action: "read", ...split(from.thread) }))) return {};
    return recordedResults(entries, await this.catalog.store.read(from.thread), from.position);
  }

  /** Makes a fork, begins its run and returns its id. */
  async fork(id: string, request: ForkRequest): Promise<string> {
    const { input } = request;
    await this.#checkFork(id);
    const [entries, offered] = [await this.entries(id), await this.targetOf(id)];
    const place = detailOf(entries, request.position);
    const rewind = place.type === "call" ? place.turn : undefined;
    if (input !== undefined && (rewind === undefined || !input.trim()))
      throw invalidArgument(
        '"input" is some text, for a fork from the first model call of an agent\'s turn.',
      );
    if (request.model) await this.bench.models.open(request.model);

    const [{ store }, thread] = [this.catalog, this.storedId(id)];
    const context = this.staff.context ?? (await this.host.context?.(this.owner, this.request.env as never));
    const fork = await forkThread(store, thread, request, { graph: graphOf(offered.runnable), context });
    await writeTarget(store, fork, [offered.kind, offered.name]);
    const forks = new InspectedThreads(this.bench, { ...this.staff, context }, undefined, this.request);
    const { output } = new Session({ path: "", entries: entries.slice(0, request.position) }).turn;
    try {
      const run = await (input === undefined || (place.type === "call" && place.path)
        ? forks.resume(fork, {})
        : forks.start(fork, { input, rewind, keepAttachments: true, output: output && jsonSchema(output) }));
      const refusal = await run.refusal();
      if (refusal) throw new VictorError(refusal.code, refusal.message);
      return fork;
    } catch (error) {
      await store.delete(fork);
      throw error;
    }
  }

  /** The inspector deletes only what it and evaluations have made. */
  override async delete(id: string): Promise<void> {
    if (!isTrialThread(this.storedId(id)))
      throw invalidArgument("The inspector deletes only forks and the runs of evaluations.");
    return super.delete(id);
  }

  #checkFork(thread: string): Promise<void> {
    return this.permissions.check({ action: "fork", owner: this.owner, thread });
  }
}
