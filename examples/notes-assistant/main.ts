import { onnxEmbedder } from "victor-edge/embeddings";
import { llamacpp, ollama } from "victor-edge/providers";
import { answerFrom } from "./answer.ts";
import { openNotebook, type Source } from "./notebook.ts";

const { VITE_EMBEDDER, VITE_LLAMACPP, VITE_OLLAMA_MODEL = "qwen3:4b" } = import.meta.env;
const model = VITE_LLAMACPP ? llamacpp("any", { baseURL: VITE_LLAMACPP }) : ollama(VITE_OLLAMA_MODEL);

const element = <Type extends HTMLElement>(id: string) => document.getElementById(id) as Type;
const editor = element<HTMLFormElement>("editor");
const field = (name: string) => editor.elements.namedItem(name) as HTMLInputElement;
const say = (text: string) => element("status").replaceChildren(text);
const percent = (label: string, share: number) => say(`${label} ${Math.round(share * 100)}%`);
const otherTabs = new BroadcastChannel("notes");

const embedder = onnxEmbedder({
  model: VITE_EMBEDDER,
  onProgress: ({ done, total }) => percent("Downloading the search model…", done / total),
});
const opening = openNotebook(embedder, (share) => percent("Indexing…", share));

/** Shows that something is under way, and how it ended. */
async function attempt(
  doing: string,
  work: (notebook: Awaited<typeof opening>) => Promise<void>,
): Promise<void> {
  say(doing);
  await opening.then(work).then(
    () => say("Ready"),
    (error: Error) => say(error.message),
  );
}

/** Notes and answers only ever become text nodes. */
function listItem({ title, text }: Source): HTMLElement {
  const link = Object.assign(document.createElement("button"), { textContent: title });
  link.onclick = () =>
    attempt("Opening…", async (notebook) => {
      field("text").value = await notebook.read(title);
      field("title").value = title;
    });
  const item = document.createElement("li");
  item.append(link, Object.assign(document.createElement("p"), { textContent: text }));
  return item;
}

async function showNotes(): Promise<void> {
  const titles = await (await opening).titles();
  element("notes").replaceChildren(...titles.map((title) => listItem({ title, text: "" })));
}

async function afterChange(): Promise<void> {
  editor.reset();
  otherTabs.postMessage("changed");
  await showNotes();
}

editor.onsubmit = (event) => {
  event.preventDefault();
  attempt("Saving…", (notebook) =>
    notebook.save(field("title").value.trim(), field("text").value).then(afterChange),
  );
};
element("delete").onclick = () =>
  attempt("Deleting…", (notebook) => notebook.remove(field("title").value.trim()).then(afterChange));
otherTabs.onmessage = showNotes;

element<HTMLFormElement>("question").onsubmit = (event) => {
  event.preventDefault();
  const question = `${new FormData(event.target as HTMLFormElement).get("query")}`;
  attempt("Searching…", async (notebook) => {
    element("answer").replaceChildren();
    const sources = await notebook.search(question);
    element("sources").replaceChildren(...sources.map(listItem));
    if (event.submitter?.id !== "ask" || !sources.length) return;
    say("Asking the model…");
    element("answer").replaceChildren(await answerFrom(model, question, sources, notebook.search));
  });
};

attempt("Starting…", async (notebook) => {
  await showNotes();
  await embedder.load();
  await notebook.catchUp();
  if (!import.meta.env.PROD) return;
  await navigator.serviceWorker.register("offline.js");
  await navigator.serviceWorker.ready;
});
