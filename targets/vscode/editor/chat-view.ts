// The chat in the side bar. It passes the page's wishes to the agent, and the agent's state to the page.
import { type BirpcReturn, createBirpc } from "birpc";
import * as vscode from "vscode";
import { messageOf } from "../../../src/core/errors.js";
import { type Hold, NO_TIME_LIMIT, type PageCalls, type Update, type ViewCalls } from "../protocol.js";
import { clippingsOf, watchClippings } from "./clippings.js";
import { Reviews } from "./review.js";
import { type Listener, Session } from "./session.js";
import { loadPage } from "./webview.js";

const OFFER_MS = 100;
const NOT_SHOWN = "The editor cannot show this change. A file is not text, or has changed since.";

export class ChatView implements vscode.WebviewViewProvider, Listener {
  readonly session: Session;
  readonly reviews = new Reviews((diff) => this.session.agent.changesIn(diff));
  latest: Update | undefined;
  #view: vscode.WebviewView | undefined;
  #page: BirpcReturn<PageCalls, ViewCalls> | undefined;
  #offering: NodeJS.Timeout | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.session = new Session(context, this);
    context.subscriptions.push(
      watchClippings(() => this.#offerSoon()),
      vscode.window.onDidChangeTextEditorSelection((change) => this.reviews.noteCursor(change)),
    );
  }

  /** The agent starts only once the user has opened the chat. */
  get isOpen(): boolean {
    return !!this.#view;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.#view = view;
    this.#page = createBirpc<PageCalls, ViewCalls>(this.#calls(), {
      post: (message) => view.webview.postMessage(message),
      on: (listener) => view.webview.onDidReceiveMessage(listener),
      eventNames: ["show", "hold", "offer", "tell", "focus"],
      ...NO_TIME_LIMIT,
    });
    view.webview.onDidReceiveMessage(() => this.reviews.noteChatting());
    view.onDidDispose(() => {
      if (this.#view === view) [this.#view, this.#page] = [undefined, undefined];
    });
    loadPage(view.webview, this.context.extensionUri, "chat");
  }

  onHold(hold: Hold | undefined): void {
    void this.#page?.hold(hold);
    void vscode.commands.executeCommand("setContext", "victor.isReady", !hold);
    this.#follow(hold ? undefined : this.latest);
    this.#offerSoon();
  }

  onUpdate(update: Update): void {
    this.latest = update;
    void this.#page?.show(update);
    if (!this.session.hold) this.#follow(update);
  }

  onNote(line: string): void {
    void this.#page?.tell(line, false);
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand("victor.chat.focus");
    void this.#page?.focus();
  }

  /** A problem is shown in the page. A notification would turn a file's name into a link that runs a command. */
  async reported<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.#view?.show(true);
      void this.#page?.tell(messageOf(error), true);
      throw error;
    }
  }

  async undo(): Promise<void> {
    const paths = await this.session.agent.undo();
    this.onNote(`Restored ${paths.join(", ") || "nothing"}.`);
  }

  #follow(update: Update | undefined): void {
    const waiting = update?.state.view.interrupts.length ?? 0;
    if (this.#view) {
      // Only a value of 0 takes a badge away.
      this.#view.badge = { value: waiting, tooltip: waiting ? "Victor waits for your answer" : "" };
      const isOneOfMany = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
      this.#view.title = isOneOfMany ? this.session.folder?.name : "Chat";
    }
    this.reviews.follow(update).catch((error) => this.session.log.appendLine(messageOf(error)));
  }

  #offerSoon(): void {
    if (this.session.hold || !this.#page) return;
    this.#offering ??= setTimeout(async () => {
      this.#offering = undefined;
      const clippings = this.session.hold ? [] : await clippingsOf(this.session.agent).catch(() => []);
      void this.#page?.offer(clippings.map(({ kind, name }) => ({ kind, name })));
    }, OFFER_MS);
  }

  #calls(): ViewCalls {
    const { session } = this;
    return {
      ready: async () => {
        // A view that is moved loads its page again.
        if (session.hold) return session.start();
        await session.open(this.latest?.thread);
        this.onHold(undefined);
      },
      send: (parts, kinds) =>
        this.reported(async () => {
          const clippings = (await clippingsOf(session.agent)).filter(({ kind }) => kinds.includes(kind));
          await session.agent.send(parts, clippings);
        }),
      answer: (interrupt, value) => this.reported(() => session.agent.answer(interrupt, value)),
      edit: (turn, text) => this.reported(() => session.agent.edit(turn, text)),
      retry: () => this.reported(() => session.agent.retry()),
      stop: () => this.reported(() => session.agent.stop()),
      choose: (settings) => this.reported(() => session.agent.choose(settings)),
      undo: () => this.reported(() => this.undo()),
      review: async (interrupt) => {
        if (!(await this.reviews.show(interrupt))) void this.#page?.tell(NOT_SHOWN, true);
      },
      press(index) {
        const command = session.hold?.buttons[index]?.command;
        if (command) void vscode.commands.executeCommand(command);
      },
    };
  }
}
