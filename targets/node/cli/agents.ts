import { Agent } from "../../../src/core/agent/agent.js";
import type { Tool } from "../../../src/core/agent/tool.js";
import { getOrCreate } from "../../../src/core/get-or-create.js";
import type { Store } from "../../../src/core/ports/store.js";
import { listEmbeddedModels } from "../models/index.js";
import { checkHost, checkLocal } from "./airgap.js";
import { APPROVAL_MODES, askingBy, readOnlyBy, stricter } from "./approval-modes.js";
import { chooseModel, findServers, requestedModel } from "./choose-model.js";
import { rememberUse } from "./data.js";
import type { Flags } from "./flags.js";
import { assemble, type LocalAgent, localAgent } from "./local-agent.js";
import { type Opened, openChoice } from "./open-choice.js";
import { readConfig } from "./profiles.js";
import { EMBEDDED, type ModelChoice, PROFILE } from "./providers.js";
import { windDown } from "./signals.js";

const labelOf = ({ provider, id }: ModelChoice) => (id ? `${provider}:${id}` : provider);

/** The agents of a command that outlasts a turn, in which the model and the approval mode can be switched. */
export class Agents {
  readonly #opened = new Map<string, Promise<Opened>>();
  readonly #choices = new Map<string, ModelChoice>();
  readonly modes: string[];
  /** The mode that the user has chosen for a thread by now. A turn that is under way follows it if it is stricter. */
  chosenSince: (thread: string) => string | undefined = (thread) => this.#modes.get(thread);
  /** An editor adds to what a tool does once it is allowed. */
  adapt = (tool: Tool): Tool => tool;
  readonly #modes = new Map<string, string | undefined>();

  private constructor(
    readonly local: LocalAgent,
    private first: ModelChoice,
    private readonly store: Store,
    private readonly flags: Flags,
  ) {
    this.#choices.set(labelOf(first), first);
    this.modes = [...new Set([flags.yes ? "allow all" : "ask", ...APPROVAL_MODES])];
  }

  static async open(store: Store, flags: Flags, remembered?: ModelChoice): Promise<Agents> {
    const local = await localAgent({ ...flags, yes: false });
    checkHost(requestedModel(flags).baseURL);
    return new Agents(local, await chooseModel(flags, remembered), store, flags);
  }

  /** The first of each list is the one that the flags chose. Nothing here would need a download. */
  async choices(): Promise<{ model: string[]; approvals: string[] }> {
    await this.#nameDefault();
    const { provider, baseURL } = this.first;
    const servers =
      provider === EMBEDDED || provider === PROFILE ? findServers({}) : findServers({ provider, baseURL });
    const found: ModelChoice[] = [
      ...Object.keys((await readConfig()).profiles).map((id) => ({ provider: PROFILE, id })),
      ...(await servers.catch(() => [])).flatMap(({ models, ...server }) =>
        models.map(({ id }) => ({ ...server, id })),
      ),
      ...(await listEmbeddedModels()).flatMap(({ name, downloaded }) =>
        downloaded ? { provider: EMBEDDED, id: name } : [],
      ),
    ];
    for (const choice of found)
      if (!this.#choices.has(labelOf(choice))) this.#choices.set(labelOf(choice), choice);
    return { model: [...new Set([labelOf(this.first), ...this.#choices.keys()])], approvals: this.modes };
  }

  /** A server tells of the settings that a thread has been given. */
  onChosen(thread: string, { approvals }: { approvals?: string }): void {
    this.#modes.set(thread, approvals);
  }

  choiceOf(model: string | undefined): ModelChoice {
    return this.#choices.get(model ?? "") ?? this.first;
  }

  /** Each mode offers the same tools, so switching keeps the cache. */
  async agentFor(
    { model, approvals = this.modes[0], plan }: { model?: string; approvals?: string; plan?: boolean } = {},
    more: readonly Tool[] = [],
  ): Promise<Agent> {
    const choice = this.choiceOf(model);
    const opened = await getOrCreate(this.#opened, labelOf(choice), () => this.#open(choice)).catch(
      (error) => {
        this.#opened.delete(labelOf(choice));
        throw error;
      },
    );
    checkLocal(opened.model);
    const { options } = assemble({ ...this.local, flags: { ...this.local.flags, plan } }, opened, this.store);
    const modeOf = (thread: string) => stricter(approvals, this.chosenSince(thread));
    const tools = [...(options.tools ?? []), ...more].map((tool) => askingBy(modeOf, this.adapt(tool)));
    return new Agent({ ...options, tools, use: [...(options.use ?? []), readOnlyBy(modeOf)] });
  }

  /** A thread keeps its model's label, so the embedded default gets that of the model that it has come to be. */
  async #nameDefault(): Promise<void> {
    const opening = this.#opened.get(EMBEDDED);
    if (!opening) return;
    this.first = { provider: EMBEDDED, id: (await opening).model.id };
    for (const map of [this.#opened, this.#choices]) map.delete(EMBEDDED);
    this.#opened.set(labelOf(this.first), opening);
    this.#choices.set(labelOf(this.first), this.first);
  }

  async #open(choice: ModelChoice): Promise<Opened> {
    const opened = await openChoice(choice);
    if (choice.provider === "llamacpp" || choice.provider === PROFILE) await rememberUse(this.flags, choice);
    return opened;
  }

  async close(): Promise<void> {
    for (const opening of this.#opened.values()) await windDown(opening.then(({ model }) => model.close?.()));
  }
}
