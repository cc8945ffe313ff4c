import type { WaitingThread } from "../../../src/core/agent/stored/link.js";
import { ownerPrefix } from "../../../src/core/records/owners.js";
import { button, h, visible } from "../dom.js";
import { answerCard } from "./answers.js";
import { when } from "./parts.js";
import { attempt, type Screen, setTitle, threadLink } from "./screen.js";
import { client, readTrace } from "./server.js";

const PAGE = 25;
const REFRESH_MS = 5000;
/** The most that a server lists at once. */
const MOST = 200;

export const inboxScreen: Screen = async ({ root, signal }) => {
  setTitle("Inbox");
  const [list, status] = [h("div.inbox"), h("p.soft", { role: "status" })];
  let [limit, cards] = [PAGE, new Map<string, HTMLElement>()];
  const more = Object.assign(
    button("Show more", () => refresh(PAGE)),
    { hidden: true },
  );
  root.append(h("h1", {}, "Inbox"), list, status, more);

  function cardFor({ thread, owner, title, updatedAt, interrupts }: WaitingThread): HTMLElement {
    const stored = owner === undefined ? thread : ownerPrefix(owner) + thread;
    const own = client.thread(thread, { owner });
    const about = h("p.soft", {}, `${stored} · waits since ${when(updatedAt)}`);
    // A thread may have an owner that its id does not name.
    void readTrace(stored, { before: "1" }).then(
      ({ owner: name }) => name && about.append(` · owner ${visible(name)}`),
      () => {},
    );
    return h(
      "article",
      {},
      h("h2", {}, h("a", { href: threadLink(stored), dir: "auto" }, title || stored)),
      about,
      ...interrupts.map((interrupt) => answerCard(own, interrupt, { onEnd: () => refresh() })),
    );
  }

  /** A card that has not changed stays as it is, with what was typed in it. */
  const refresh = (added = 0): Promise<void> =>
    attempt(async () => {
      limit = Math.min(limit + added, MOST);
      const waiting = await client.waiting({ limit });
      const before = cards;
      cards = new Map(
        waiting.map((own) => [JSON.stringify(own), before.get(JSON.stringify(own)) ?? cardFor(own)]),
      );
      for (const [key, card] of before) if (!cards.has(key)) card.remove();
      // New ones go to the end, so that nothing moves under the pointer.
      list.append(...[...cards.values()].filter(({ isConnected }) => !isConnected));
      status.textContent = !waiting.length
        ? "Nothing waits for a person."
        : waiting.length === MOST
          ? `These are the latest ${MOST}.`
          : "";
      more.hidden = waiting.length < limit || limit === MOST;
    }, signal);

  const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  await refresh();
};
