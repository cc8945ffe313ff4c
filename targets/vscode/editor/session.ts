// The agent of one window: when it may start, in which folder, and on which thread.
import { ulid } from "ulid";
import * as vscode from "vscode";
import { messageOf } from "../../../src/core/errors.js";
import type { Hold, Update } from "../protocol.js";
import { type AgentProcess, startAgent } from "./agent-process.js";
import { storedKeys } from "./keys.js";
import { unsavedCalls, watchUnsaved } from "./unsaved.js";

const AGAIN = { label: "Try again", command: "victor.restart" };
const SETTINGS = { label: "Settings", command: "victor.settings" };
const KEY = { label: "Set a key", command: "victor.setKey" };
const HOLDS = {
  untrusted: {
    text: "The agent reads this folder's files and can run its programs, so it works only in a folder that you trust.",
    buttons: [{ label: "Manage trust", command: "workbench.trust.manage" }],
  },
  noFolder: {
    text: "The agent works on the files of a folder.",
    buttons: [{ label: "Open a folder", command: "workbench.action.files.openFolder" }],
  },
  download: {
    text: "No model server is running on this machine. Victor can download a model of up to 6.2 GB and run it here. Or start a server such as Ollama, or name a model in the settings.",
    buttons: [{ label: "Download a model", command: "victor.download" }, AGAIN, SETTINGS],
  },
  cancelled: { text: "The agent is not running.", buttons: [AGAIN, SETTINGS] },
  crashed: {
    text: "The agent's process has ended. Your threads are kept.",
    buttons: [AGAIN, { label: "Show the log", command: "victor.log" }],
  },
} satisfies Record<string, Hold>;
const starting = (text: string): Hold => ({ text, buttons: [{ label: "Cancel", command: "victor.cancel" }] });

/** The agent's messages name the command's flags, which are settings here. */
const inSettings = (message: string) =>
  message
    .replace(/--base-url|baseURL/g, "victor.baseUrl")
    .replace(/, with one that `victor providers` lists/, ", such as ollama:qwen3:4b")
    .replace(/--(model|preset)\b/g, "victor.$1");

export interface Listener {
  /** With a hold there is no agent to talk to. */
  onHold(hold: Hold | undefined): void;
  onUpdate(update: Update): void;
  onNote(line: string): void;
}

export class Session {
  readonly log = vscode.window.createOutputChannel("Victor");
  hold: Hold | undefined = HOLDS.cancelled;
  #process: AgentProcess | undefined;
  #watching: vscode.Disposable | undefined;
  #starts = 0;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly listener: Listener,
  ) {}

  get folder(): vscode.WorkspaceFolder | undefined {
    const folders = vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? [];
    return folders.find(({ uri }) => uri.fsPath === this.context.workspaceState.get("folder")) ?? folders[0];
  }

  get agent(): AgentProcess["calls"] {
    if (this.hold || !this.#process) throw new Error("The agent is not running.");
    return this.#process.calls;
  }

  async start(mayDownload = false): Promise<void> {
    const { folder, context, log, listener } = this;
    if (!vscode.workspace.isTrusted) return this.end(HOLDS.untrusted);
    if (!folder) return this.end(HOLDS.noFolder);
    this.end(starting("Starting…"));
    const [own, keys] = [this.#starts, await storedKeys(context.secrets)];
    if (own !== this.#starts) return;

    const note = (line: string) => {
      log.appendLine(line);
      if (this.hold) this.#setHold(starting(line));
      else listener.onNote(line);
    };
    this.#process = startAgent(
      { program: context.asAbsolutePath("agent/main.mjs"), folder: folder.uri.fsPath, keys, log },
      { ...unsavedCalls, show: (update) => listener.onUpdate(update), note },
      () => this.end(HOLDS.crashed),
    );
    const { calls } = this.#process;
    this.#watching = watchUnsaved((files) => void calls.setUnsaved.asEvent(files).catch(() => {}));
    const setting = (name: string) =>
      vscode.workspace.getConfiguration("victor").get<string>(name)?.trim() || undefined;
    try {
      const options = { model: setting("model"), baseUrl: setting("baseUrl"), preset: setting("preset") };
      if ((await calls.start({ ...options, mayDownload })) === "needs download")
        return this.end(HOLDS.download);
      await calls.open(context.workspaceState.get(this.#threadKey) ?? (await this.#remember(ulid())));
      this.#setHold(undefined);
    } catch (error) {
      const buttons = [AGAIN, SETTINGS, KEY];
      if (own === this.#starts) this.end({ text: inSettings(messageOf(error)), buttons });
    }
  }

  end(hold: Hold = HOLDS.cancelled): void {
    this.#starts++;
    this.#watching?.dispose();
    this.#process?.end();
    this.#process = undefined;
    this.#setHold(hold);
  }

  /** With no id it is a new thread. */
  async open(thread = ulid()): Promise<void> {
    await this.agent.open(await this.#remember(thread));
  }

  async useFolder({ uri }: vscode.WorkspaceFolder): Promise<void> {
    await this.context.workspaceState.update("folder", uri.fsPath);
    await this.start();
  }

  get #threadKey(): string {
    return `thread in ${this.folder?.uri.fsPath}`;
  }

  async #remember(thread: string): Promise<string> {
    await this.context.workspaceState.update(this.#threadKey, thread);
    return thread;
  }

  #setHold(hold: Hold | undefined): void {
    this.hold = hold;
    this.listener.onHold(hold);
  }
}
