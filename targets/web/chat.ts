// The page of `victor ui`. The thread is in the address, so a reload or a link restores it.

import { ulid } from "ulid";
import { messageOf } from "../../src/core/errors.js";
import type { Interrupt, Outcome } from "../../src/core/journal/turns.js";
import { answersTo, promptOf, type Reply } from "../../src/core/view/prompts.js";
import type { PastEvent } from "../../src/core/view/replay.js";
import { eventsOf, pathOf, Refusal, read, request } from "./api.js";
import { cardOf } from "./approval.js";
import { byId, h } from "./dom.js";
import { takeTokenFromAddress } from "./token.js";
import { Transcript } from "./transcript.js";

interface History {
  status: string;
  live: boolean;
  events: PastEvent[];
  interrupts: Interrupt[];
}

const [log, input, stop, menu] = [
  byId("log"),
  byId<HTMLTextAreaElement>("input"),
  byId("stop"),
  byId("menu"),
];
const settings: Record<string, string> = {};
/** The thread on the page. Leaving it ends the following, and not its run. */
let open = { thread: "", transcript: new Transcript(log), left: new AbortController() };

/** The threads that this page has shown at work. The mode that it shows holds for them all. */
const watched = new Set<string>();
let modeSent: Promise<unknown> = Promise.resolve();

/** Tells the server the approval mode, after any earlier choice. A turn under way follows it if it is stricter. */
function sendMode(threads: string[]): Promise<unknown> {
  const put = () => request("settings", { threads, approvals: settings.approvals }, { method: "PUT" });
  modeSent = modeSent.then(put, put);
  return modeSent;
}

function setWork(status: string): void {
  byId("status").textContent = status;
  byId("figures").textContent = open.transcript.figures;
  [stop.hidden, byId("send").hidden] = [!status, !!status];
}

async function openThread(): Promise<void> {
  open.left.abort();
  const thread = decodeURIComponent(location.hash.slice(1)) || ulid();
  const own = { thread, transcript: new Transcript(log), left: new AbortController() };
  open = own;
  menu.ariaExpanded = "false";
  input.focus();
  const unknown = (error: unknown) =>
    error instanceof Refusal && error.code === "thread_not_found" ? undefined : Promise.reject(error);
  const history = location.hash ? await read<History>(pathOf(thread, "/history")).catch(unknown) : undefined;
  if (open !== own) return;

  for (const event of history?.events ?? []) own.transcript.show(event);
  setWork("");
  void listThreads();
  if (history?.live) return follow();
  if (history?.status === "running")
    own.transcript.notice("This thread is running elsewhere, or its process has ended.");
  ask(history?.interrupts ?? []);
}

/** Shows a run, which `start` begins or which is under way, and then asks whatever it paused on. */
async function follow(start?: [path: string, body: object]): Promise<void> {
  const { thread, transcript, left } = open;
  for (const card of Array.from(log.querySelectorAll(".approval"))) card.remove();
  setWork("Working…");
  watched.add(thread);
  try {
    // An answer does not undo a stricter mode that another tab has chosen, and a new message does.
    await (start?.[0].endsWith("/runs") ? sendMode([thread]) : modeSent.catch(() => {}));
    for await (const event of eventsOf(thread, left.signal, start)) {
      if (event.type === "error" && event.code === "events_lost") return await openThread();
      transcript.show(event);
      if (!event.seq) void listThreads();
      if (event.type === "tool_call") setWork(`Running ${event.name}…`);
      if (event.type === "phase" && event.phase === "act") setWork("Waiting for the model…");
      if (event.type === "stream_end") ask((event.result as Outcome).interrupts);
    }
  } finally {
    if (!left.signal.aborted) setWork("");
    void listThreads();
  }
}

function ask(interrupts: readonly Interrupt[]): void {
  const prompts = interrupts.map(promptOf);
  const replies: Record<string, Reply> = {};
  const cards = prompts.map((prompt) =>
    cardOf(prompt, (reply) => {
      replies[prompt.interrupt.id] = reply;
      const next = cards.find((card) => card.querySelector("button"));
      (next ?? input).focus();
      if (!next)
        follow([pathOf(open.thread, "/resume"), { answers: answersTo(prompts, replies), settings }]).catch(
          report,
        );
    }),
  );
  log.append(...cards);
  // The card and not its button, so that a key that was meant for the message allows nothing.
  if (!input.value) cards[0]?.focus();
}

async function send(): Promise<void> {
  const text = input.value.trim();
  if (!text || !stop.hidden) return;
  const { thread, transcript } = open;
  input.value = "";
  history.replaceState(null, "", `#${encodeURIComponent(thread)}`);
  transcript.showSending(text);
  byId("scroller").scrollTop = 0;
  await follow([pathOf(thread, "/runs"), { input: text, settings, ifPaused: "decline" }]).catch((error) => {
    input.value ||= text;
    throw error;
  });
}

async function listThreads(): Promise<void> {
  const { threads } = await read<{ threads: { thread: string; title: string; status: string }[] }>("threads");
  const links = threads.map(({ thread, title, status }) => {
    const properties = {
      href: `#${encodeURIComponent(thread)}`,
      title: status,
      ariaCurrent: thread === open.thread ? "page" : null,
    };
    return h("li", {}, h(`a.${status}`, properties, title || thread));
  });
  byId("threads").replaceChildren(...links);
  byId("title").textContent = threads.find(({ thread }) => thread === open.thread)?.title || "New thread";
}

async function showSettings(): Promise<void> {
  for (const [name, choices] of Object.entries(await read<Record<string, string[]>>("settings"))) {
    const select = h("select", {}, ...choices.map((choice) => h("option", {}, choice)));
    select.value = choices.find((choice) => choice === sessionStorage.getItem(name)) ?? choices[0] ?? "";
    settings[name] = select.value;
    select.onchange = () => {
      settings[name] = select.value;
      sessionStorage.setItem(name, select.value);
      if (name === "approvals") sendMode([...watched, open.thread]).catch(report);
    };
    byId("settings").append(h("label", {}, name, select));
  }
}

function report(error: unknown): void {
  if ((error as Error).name !== "AbortError") open.transcript.notice(messageOf(error), true);
}

const cancel = () => request(pathOf(open.thread, "/cancel"), {}).catch(report);

byId("composer").onsubmit = (event) => event.preventDefault() ?? send().catch(report);
input.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  send().catch(report);
};
stop.onclick = cancel;
addEventListener("keydown", ({ key }) => key === "Escape" && !stop.hidden && cancel());
byId("new").onclick = () => location.assign(`#${ulid()}`);
menu.onclick = () => {
  menu.ariaExpanded = `${menu.ariaExpanded !== "true"}`;
};
// Pasting the address of a restarted server changes only the hash.
addEventListener("hashchange", () =>
  takeTokenFromAddress() ? location.reload() : openThread().catch(report),
);
takeTokenFromAddress();
await showSettings().then(openThread).catch(report);
