import type { ListedThread } from "../../src/core/agent/stored/search.js";
import { client } from "./api.js";
import { byId, h } from "./dom.js";

const PAGE = 50;
/** How soon the list shows what other tabs and programs have done. */
const REFRESH_MS = 2000;
const TYPING_MS = 250;

/** The list of threads, with its search. */
export class Sidebar {
  readonly #search = byId<HTMLInputElement>("search");
  #threads: ListedThread[] = [];
  #current = "";
  #drawn = "";
  /** Counts the requests, so that a slow one does not replace a later one's list. */
  #asked = 0;
  #isAsking = false;

  constructor() {
    let timer: ReturnType<typeof setTimeout>;
    this.#search.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.#load(PAGE, []), TYPING_MS);
    };
    byId("more").onclick = () => this.#load(PAGE, this.#threads);
    // A search reads the threads, so it is not repeated.
    setInterval(() => document.hidden || this.#isAsking || this.#search.value || this.refresh(), REFRESH_MS);
  }

  select(thread: string): void {
    this.#current = thread;
    this.#draw();
  }

  refresh(): Promise<void> {
    return this.#load(Math.max(this.#threads.length, PAGE), []);
  }

  async #load(limit: number, earlier: ListedThread[]): Promise<void> {
    const [own, search] = [++this.#asked, this.#search.value.trim() || undefined];
    this.#isAsking = true;
    // The open thread says so if the server is out of reach.
    const found = await client.threads({ search, before: earlier.at(-1), limit: limit + 1 }).catch(() => {});
    if (own !== this.#asked) return;
    this.#isAsking = false;
    if (!found) return;
    this.#threads = [...earlier, ...found.slice(0, limit)];
    byId("more").hidden = found.length <= limit;
    byId("found").textContent = search && !this.#threads.length ? "No thread has these words." : "";
    this.#draw();
  }

  #draw(): void {
    const drawn = JSON.stringify([this.#threads, this.#current]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    const focused = (document.activeElement as HTMLAnchorElement | null)?.href;
    const links = this.#threads.map(({ thread, title, status }) => {
      const ariaCurrent = thread === this.#current ? "page" : null;
      return h(
        `a.${status}`,
        { href: `#${encodeURIComponent(thread)}`, title: status, dir: "auto", ariaCurrent },
        title || thread,
      );
    });
    byId("threads").replaceChildren(...links.map((link) => h("li", {}, link)));
    links.find(({ href }) => href === focused)?.focus();
  }
}
