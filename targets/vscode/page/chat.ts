// The chat in the side bar. It is drawn with the parts of the web chat.
import { createBirpc } from "birpc";
import { partsOf } from "../../../src/core/agent/input.js";
import type { Prompt } from "../../../src/core/view/prompts.js";
import { emptyView, isCall, type ThreadView } from "../../../src/core/view/view.js";
import { Approvals } from "../../web/approval.js";
import { Composer } from "../../web/composer.js";
import { button, byId, focus, h, setText, visible } from "../../web/dom.js";
import { Settings } from "../../web/settings.js";
import { figuresOf, noticeOf, retryOf, workOf } from "../../web/standing.js";
import { Transcript } from "../../web/transcript.js";
import { NO_TIME_LIMIT, type PageCalls, type Update, type ViewCalls } from "../protocol.js";
import { Clippings } from "./clippings.js";
import { channel } from "./editor.js";

let latest: Update | undefined;
let view = emptyView();
let told = { text: "", isProblem: false };
let parts: { transcript: Transcript; approvals: Approvals; settings: Settings };

/** The editor shows why a call has failed. */
const ignore = () => {};
const isAtWork = () => view.status === "running" || latest?.state.sending !== undefined;

function tell(text: string, isProblem = false): void {
  told = { text, isProblem };
  draw();
}

const clippings = new Clippings();
const composer = new Composer(
  (input) => {
    if (isAtWork()) return undefined;
    byId("scroller").scrollTop = 0;
    tell("");
    const known = view.messages.length;
    // A message that is stored does not come back into the input, whatever happens to its turn.
    return (async () => editor.send(await partsOf(input), clippings.chosen))().catch(
      (error) => view.messages.length > known || Promise.reject(error),
    );
  },
  (problem) => tell(problem, true),
);

function reviewButtons({ interrupt: { id, kind, value }, isDiff }: Prompt): HTMLElement[] {
  const isEdit = kind === "approval" && isDiff && latest?.editTools.includes(value.tool);
  return isEdit ? [button("Show diff", () => editor.review(id))] : [];
}

function partsFor({ thread, choices }: Update): typeof parts {
  composer.open(thread);
  told = { text: "", isProblem: false };
  const answerable = {
    get view() {
      return view;
    },
    answer: editor.answer,
  };
  return {
    transcript: new Transcript(byId("messages"), { edit: editor.edit }),
    approvals: new Approvals(byId("approvals"), answerable, composer.input, reviewButtons),
    settings: new Settings(choices, (chosen) => editor.choose(chosen).catch(ignore)),
  };
}

function hasEdited({ messages }: ThreadView, editTools: string[]): boolean {
  const turn = messages.slice(messages.findLastIndex((message) => message.turn !== undefined));
  const calls = turn.flatMap((message) => message.parts.filter(isCall));
  return calls.some(({ name, status }) => status === "done" && editTools.includes(name));
}

function ownNotice({ wouldSave }: Update): string {
  if (wouldSave.length) return `Allowing the command first saves ${visible(wouldSave.join(", "))}.`;
  if (view.error?.code === "missing_key") return `The model needs a key. Run "Victor: Set a Provider's Key".`;
  return noticeOf(view);
}

function draw(): void {
  if (!latest) return;
  const [state, retry] = [{ ...latest.state, view }, retryOf(view)];
  parts.transcript.draw(view.messages);
  parts.approvals.draw();
  clippings.draw({ hasHarness: latest.hasHarness });
  parts.settings.draw(state.settings);
  setText("sending", state.sending ?? "");
  setText("notice", told.text || ownNotice(latest));
  setText("retry", retry);
  setText("status", workOf(state));
  setText("figures", figuresOf(view, undefined));
  byId("notice").classList.toggle("failed", told.text ? told.isProblem : !!view.error);
  byId("welcome").hidden = !state.isLoaded || view.status !== "empty" || state.sending !== undefined;
  byId("send").hidden = isAtWork();
  byId("stop").hidden = !isAtWork();
  byId("retry").hidden = isAtWork() || !retry || retry === "Regenerate";
  byId("undo").hidden = isAtWork() || !hasEdited(view, latest.editTools);
}

const calls: PageCalls = {
  show(update) {
    const [before, { state, kept }] = [latest, update];
    const isSame =
      JSON.stringify([before?.thread, before?.choices]) === JSON.stringify([update.thread, update.choices]);
    // An undo is a run too, and what it has said stays.
    if (state.view.status === "stopped" ? view.status === "running" : state.sending !== undefined)
      told.text = "";
    [latest, view] = [
      update,
      { ...state.view, messages: [...view.messages.slice(0, kept), ...state.view.messages] },
    ];
    if (!isSame) parts = partsFor(update);
    if (before?.state.sending !== undefined && state.sending === undefined) composer.keepDraft();
    draw();
  },
  hold(hold) {
    const buttons = hold?.buttons.map(({ label }, index) => button(label, () => editor.press(index))) ?? [];
    byId("hold").replaceChildren(h("p", {}, hold?.text), h("div", {}, ...buttons));
    [byId("hold").hidden, byId("chat").hidden] = [!hold, !!hold];
    if (!hold) focus(composer.input);
  },
  offer: (offered) => clippings.draw({ offered }),
  tell,
  focus: () => composer.input.focus(),
};
const editor = createBirpc<ViewCalls, PageCalls>(calls, { ...channel, ...NO_TIME_LIMIT });

byId("stop").onclick = () => editor.stop().catch(ignore);
byId("retry").onclick = () => editor.retry().catch(ignore);
byId("undo").onclick = ({ detail }) => detail < 2 && editor.undo().catch(ignore);
addEventListener("keydown", ({ key }) => key === "Escape" && isAtWork() && editor.stop().catch(ignore));
void editor.ready();
