// Keeps a screen up to date with its thread, and shows what the thread is writing or waiting for.
import type { ThreadTrace } from "../../../src/adapters/inspector/routes.js";
import { sleep } from "../../../src/core/async.js";
import type { ClientThread } from "../../../src/core/client/thread.js";
import { describeWaits } from "../../../src/core/view/prompts.js";
import { button, h, visible } from "../dom.js";
import { answerCard } from "./answers.js";
import { attempt } from "./screen.js";
import { clientThread } from "./server.js";

const REDRAW_MS = 700;

export class Following {
  readonly thread: ClientThread;
  readonly #cards = h("div");
  readonly #writing = h("p.answer.writing", { dir: "auto" });
  readonly #standing = h("p.soft");
  readonly #stop = Object.assign(
    button("Stop the run", () => attempt(() => this.thread.stop())),
    { hidden: true },
  );
  readonly element = h("div.live", {}, this.#writing, this.#cards, this.#standing, this.#stop);
  #isStale = false;
  #isDrawing = false;
  #asked = "";

  /** `draw` reads the thread's trace and shows it. */
  constructor(
    stored: string,
    private readonly draw: () => Promise<ThreadTrace>,
    private readonly signal: AbortSignal,
  ) {
    this.thread = clientThread(stored);
    signal.addEventListener("abort", () => this.thread.close());
  }

  async start(): Promise<void> {
    await this.draw();
    if (this.signal.aborted) return;
    this.thread.subscribe(() => this.#update());
    await this.thread.load();
  }

  #update(): void {
    const { view, isOffline } = this.thread.state;
    const last = view.messages.at(-1);
    const text = last?.isStreaming
      ? last.parts.map((part) => ("text" in part ? part.text : "")).join("")
      : "";
    this.#writing.textContent = visible(text);
    const waits = view.waits?.length ? `It waits for ${describeWaits(view.waits)}.` : "";
    this.#standing.textContent = isOffline ? "The server is out of reach." : waits;
    this.#stop.hidden = view.status !== "running";
    if (!view.interrupts.length) this.#showCards();
    this.#isStale = true;
    if (!this.#isDrawing) void attempt(() => this.#redraw(), this.signal);
  }

  /** Changes that come meanwhile lead to one more drawing. */
  async #redraw(): Promise<void> {
    this.#isDrawing = true;
    try {
      for (; this.#isStale; await sleep(REDRAW_MS, this.signal)) {
        this.#isStale = false;
        const { recorded } = await this.draw();
        this.#showCards(recorded);
      }
    } finally {
      this.#isDrawing = false;
    }
  }

  #showCards(recorded?: ThreadTrace["recorded"]): void {
    const { interrupts } = this.thread.view;
    const asked = JSON.stringify([interrupts, recorded]);
    if (asked !== this.#asked)
      this.#cards.replaceChildren(...interrupts.map((own) => answerCard(this.thread, own, { recorded })));
    this.#asked = asked;
  }
}

/** Replaces an element's content only if what it shows has changed, so that a selection and open parts stay. */
export function redraw(
  element: HTMLElement,
  shown: unknown,
  content: () => (Node | string | false | undefined)[],
): void {
  const key = JSON.stringify(shown);
  if (drawn.get(element) !== key) element.replaceChildren(...h("div", {}, ...content()).childNodes);
  drawn.set(element, key);
}

const drawn = new WeakMap<HTMLElement, string>();
