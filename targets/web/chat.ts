// The page of `victor ui`. The thread is in the address, so a reload or a link restores it.

import { ulid } from "ulid";
import type { ClientThread } from "../../src/core/client/thread.js";
import { messageOf } from "../../src/core/errors.js";
import { client } from "./api.js";
import { Approvals } from "./approval.js";
import { Composer } from "./composer.js";
import { byId, setText } from "./dom.js";
import { Settings } from "./settings.js";
import { Sidebar } from "./sidebar.js";
import { figuresOf, noticeOf, retryOf, workOf } from "./standing.js";
import { timelineOf } from "./timeline.js";
import { takeTokenFromAddress } from "./token.js";
import { Transcript } from "./transcript.js";

takeTokenFromAddress();
// Pasting the address of a restarted server changes only the hash.
addEventListener("hashchange", () => takeTokenFromAddress() && location.reload());

let thread: ClientThread;
let redraw: () => void;

const isAtWork = () => thread.view.status === "running" || thread.state.sending !== undefined;
const report = (error: unknown) => alert(messageOf(error));
/** For what the view itself reports. */
const ignore = () => {};

const sidebar = new Sidebar();
const composer = new Composer((input) => {
  if (isAtWork()) return undefined;
  const own = thread;
  byId("scroller").scrollTop = 0;
  // A new thread keeps what is shown now, also if the server is later started with other defaults.
  const chosen = own.view.status === "empty" && own.state.isLoaded ? own.choose(settings.shown) : undefined;
  return Promise.resolve(chosen).then(() => own.send(input, { ifPaused: "decline" }));
}, report);
const choices = await client.settings().catch(report);
const settings = new Settings(choices ?? {}, (chosen) => thread.choose(chosen).catch(report).finally(redraw));

function openThread(): void {
  thread?.close();
  if (!location.hash) history.replaceState(null, "", `#${ulid()}`);
  let firstTokenMs: number | undefined;
  const own = client.thread(decodeURIComponent(location.hash.slice(1)), {
    onEvent(event) {
      if (event.type === "usage" && !event.path) firstTokenMs = event.firstTokenMs;
    },
  });
  thread = own;
  const transcript = new Transcript(byId("messages"), {
    edit(turn, text) {
      composer.input.focus();
      return own.edit(turn, text);
    },
    timeline: (turn) => timelineOf(own.id, turn),
  });
  const approvals = new Approvals(byId("approvals"), own, composer.input);
  let before = own.state;

  redraw = () => {
    if (own !== thread) return;
    const { view, title, sending, isLoaded, isOffline } = own.state;
    transcript.draw(view.messages);
    approvals.draw();
    settings.draw(own.state.settings);
    const name = title || (isLoaded ? "New thread" : "");
    document.title = title ? `${title} · victor` : "victor";
    setText("title", name);
    setText("sending", sending ?? "");
    setText("notice", noticeOf(view));
    setText("retry", isAtWork() ? "" : retryOf(view));
    setText("status", workOf(own.state));
    setText("figures", figuresOf(view, firstTokenMs));
    byId("notice").classList.toggle("failed", !!view.error);
    byId("status").classList.toggle("failed", isOffline);
    byId("welcome").hidden = !isLoaded || view.status !== "empty" || sending !== undefined;
    byId("manage").hidden = view.status === "empty";
    byId("send").ariaDisabled = `${isAtWork()}`;
    byId("retry").hidden = !byId("retry").textContent;
    byId("stop").hidden = !isAtWork();
    if (before.sending !== undefined && sending === undefined) composer.keepDraft();
    if (before.view.status !== view.status || before.title !== title) void sidebar.refresh();
    before = own.state;
  };
  own.subscribe(redraw);
  own.load().catch(ignore);
  sidebar.select(own.id);
  composer.open(own.id);
  byId("menu").ariaExpanded = "false";
  redraw();
}

function stop(): void {
  composer.input.focus();
  thread.stop().catch(report);
}

byId("stop").onclick = stop;
addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  if (byId("menu").ariaExpanded === "true") byId("menu").click();
  else if (isAtWork()) stop();
});
byId("retry").onclick = () => {
  composer.input.focus();
  thread.retry().catch(ignore);
};
byId("rename").onclick = () => {
  const title = prompt("A title for this thread", thread.state.title);
  if (title !== null) thread.rename(title).catch(report);
};
byId("delete").onclick = async () => {
  if (!confirm(`Delete "${thread.state.title || thread.id}"? That cannot be undone.`)) return;
  await thread.delete().then(() => location.replace(`#${ulid()}`), report);
};
byId("new").onclick = () => location.assign(`#${ulid()}`);
byId("menu").onclick = () => {
  byId("menu").ariaExpanded = `${byId("menu").ariaExpanded !== "true"}`;
};
addEventListener("hashchange", openThread);
openThread();
void sidebar.refresh();
