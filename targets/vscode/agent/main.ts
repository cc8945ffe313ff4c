// The agent runs in a process of its own, in the project's folder, so that a model cannot hold up the editor.
// It opens no port, and ends when the editor does.
import { fileURLToPath } from "node:url";
import { createBirpc } from "birpc";
import { onAbort } from "../../../src/core/async.js";
import { Agents } from "../../node/cli/agents.js";
import { openThreads } from "../../node/cli/data.js";
import { addPlugins } from "../../node/cli/dispatch.js";
import type { Flags } from "../../node/cli/flags.js";
import { EMBEDDED, type ModelChoice } from "../../node/cli/providers.js";
import { exit, stop, stopSignal, watchSignals } from "../../node/cli/signals.js";
import { redirectNotes } from "../../node/cli/terminal.js";
import { findEngine } from "../../node/embedded/engine.js";
import { useNpm } from "../../node/install.js";
import { listEmbeddedModels } from "../../node/models/index.js";
import { variable } from "../../node/variables.js";
import { type AgentCalls, type AgentOptions, type EditorCalls, NO_TIME_LIMIT } from "../protocol.js";
import { Chat } from "./chat.js";
import { Project } from "./project.js";

let chat: Chat;

/** Nobody has asked for this model, so nothing is fetched for it before the user agrees. */
async function needsDownload({ provider, id }: ModelChoice): Promise<boolean> {
  if (provider !== EMBEDDED || id) return false;
  return !findEngine() || !(await listEmbeddedModels()).some(({ downloaded }) => downloaded);
}

async function start({ model, baseUrl, preset, mayDownload }: AgentOptions) {
  const profile = /^profile:(.+)/i.exec(model ?? "")?.[1]?.trim();
  const flags: Flags = {
    ...(profile ? { profile } : { model, "base-url": baseUrl }),
    preset,
    db: variable("VICTOR_DB"),
    files: project.files,
  };
  await addPlugins();
  const store = await openThreads(flags);
  const agents = await Agents.open(store, flags);
  if (!mayDownload && (await needsDownload(agents.choiceOf(undefined)))) return "needs download";
  agents.adapt = (tool) => project.unsaved.savingFirst(tool);
  chat = new Chat(agents, await agents.agentFor(), project, editor);
  return "ready";
}

const calls: AgentCalls = {
  start,
  open: (thread) => chat.open(thread),
  send: (parts, clippings) => chat.send(parts, clippings),
  answer: (interrupt, value) => chat.act((thread) => thread.answer(interrupt, value)),
  edit: (turn, text) => chat.act((thread) => thread.edit(turn, text)),
  retry: () => chat.act((thread) => thread.retry()),
  stop: () => chat.act((thread) => thread.stop()),
  choose: (settings) => chat.act((thread) => thread.choose(settings)),
  rename: (title) => chat.act((thread) => thread.rename(title)),
  delete: () => chat.act((thread) => thread.delete()),
  threads: (search, limit) => chat.client.threads({ search: search.trim() || undefined, limit }),
  undo: () => chat.undo(),
  changesIn: (diff) => project.changesIn(diff),
  shownPath: (file) => project.shownPath(file),
  setUnsaved(files) {
    project.unsaved.setFiles(files);
    void chat?.showUnsaved();
  },
};
const editor = createBirpc<EditorCalls, AgentCalls>(calls, {
  post: (message) => process.connected && process.send?.(message),
  on: (listener) => process.on("message", listener),
  ...NO_TIME_LIMIT,
});
const project = new Project(editor);

useNpm([process.execPath, fileURLToPath(new URL("node_modules/npm/bin/npm-cli.js", import.meta.url))]);
redirectNotes((line) => void editor.note(line));
watchSignals();
process.on("disconnect", () => stop("SIGHUP"));
onAbort(stopSignal(), async () => {
  await chat?.close();
  exit(0);
});
