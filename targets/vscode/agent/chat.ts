// The client of the chat page. It is connected to the same app as `victor ui` serves, with no network between.
import { createApp } from "../../../src/adapters/http/index.js";
import type { Agent } from "../../../src/core/agent/agent.js";
import { effectsOf, type Tool } from "../../../src/core/agent/tool.js";
import { sleep } from "../../../src/core/async.js";
import { type Client, connect } from "../../../src/core/client/connect.js";
import type { ClientThread } from "../../../src/core/client/thread.js";
import { VictorError } from "../../../src/core/errors.js";
import type { UserPart } from "../../../src/core/ports/message.js";
import type { ViewMessage } from "../../../src/core/view/view.js";
import { RECORDED } from "../../../src/tools/files/undo-turns.js";
import { undoTurn } from "../../../src/tools/index.js";
import type { Agents } from "../../node/cli/agents.js";
import { isSmall } from "../../node/cli/local-agent.js";
import { stopSignal } from "../../node/cli/signals.js";
import type { Clipping, EditorCalls, Update } from "../protocol.js";
import { withClippings } from "./clippings.js";
import type { Project } from "./project.js";
import { isCommand } from "./unsaved.js";

const FRAME_MS = 30;

/** A command can be made to look like a diff, so only these tools' calls are shown as one. */
const isEdit = (tool: Tool) => RECORDED.includes(tool.name) && effectsOf(tool).includes("write");

export class Chat {
  readonly client: Client;
  #thread!: ClientThread;
  #choices: Update["choices"] = {};
  #shown: readonly ViewMessage[] = [];
  #hasHarness = false;
  #unsaved: string[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly agents: Agents,
    private readonly agent: Agent,
    private readonly project: Project,
    private readonly editor: EditorCalls,
  ) {
    const app = createApp({ agent, settings: agents, signal: stopSignal() });
    this.client = connect("http://localhost", { fetch: (url, init) => app.request(url, init) });
  }

  async open(id: string): Promise<void> {
    this.#thread?.close();
    const thread = this.client.thread(id);
    [this.#thread, this.#shown] = [thread, []];
    thread.subscribe(() => {
      this.#timer ??= setTimeout(() => this.#show(), FRAME_MS);
    });
    // A server that was started meanwhile brings its models.
    this.#choices = await this.client.settings();
    this.#unsaved = await this.project.unsaved.paths();
    await this.act(() => thread.load());
  }

  /** The page is up to date by the time that this ends. */
  async act(work: (thread: ClientThread) => Promise<unknown>): Promise<void> {
    await work(this.#thread).finally(async () => {
      await this.#lookAtModel();
      this.#show();
    });
  }

  send(parts: UserPart[], clippings: Clipping[]): Promise<void> {
    return this.act(async (thread) => {
      // A new thread keeps the model that is shown now, also if the default changes later.
      const usual = Object.entries(this.#choices).map(([name, [first]]) => [name, first]);
      if (thread.view.status === "empty")
        await thread.choose({ ...Object.fromEntries(usual), ...thread.state.settings });
      const { model = "" } = thread.state.settings;
      if (model && !(await this.client.settings()).model?.includes(model))
        throw new VictorError(
          "model_not_found",
          `${model} is not available now. Choose another model below.`,
        );
      await thread.send(withClippings(parts, clippings, this.#hasHarness), { ifPaused: "decline" });
    });
  }

  async undo(): Promise<string[]> {
    const { id, view } = this.#thread;
    if (view.status === "empty") throw new VictorError("nothing_to_undo", "This thread has changed no file.");
    return undoTurn(this.agent.store, id, this.project.files).catch((error) => {
      throw error.code === "busy" ? new VictorError("busy", "The agent is at work. Stop it first.") : error;
    });
  }

  async showUnsaved(): Promise<void> {
    this.#unsaved = await this.project.unsaved.paths();
    if (this.#thread) this.#show();
  }

  async close(): Promise<void> {
    await sleep(200); // for the aborted runs to store their end
    await this.agents.close();
    await this.agent.store.close();
  }

  /** If the model cannot be opened, the next message says why. */
  async #lookAtModel(): Promise<void> {
    const agent = await this.agents.agentFor(this.#thread.state.settings).catch(() => undefined);
    this.#hasHarness = !!agent && isSmall(agent.options.model, this.agents.local.flags);
  }

  #show(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { id, state, view } = this.#thread;
    const runsCommand = view.interrupts.some(
      ({ kind, value }) =>
        kind === "approval" && this.agent.tools.some((own) => own.name === value.tool && isCommand(own)),
    );
    const changed = view.messages.findIndex((message, at) => message !== this.#shown[at]);
    const kept = changed < 0 ? view.messages.length : changed;
    this.#shown = view.messages;
    this.editor.show({
      thread: id,
      state: { ...state, view: { ...view, messages: view.messages.slice(kept) } },
      kept,
      wouldSave: runsCommand ? this.#unsaved : [],
      hasHarness: this.#hasHarness,
      choices: this.#choices,
      editTools: this.agent.tools.filter(isEdit).map(({ name }) => name),
    });
  }
}
