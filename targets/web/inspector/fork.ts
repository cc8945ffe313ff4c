// The forms that fork a thread.
import { messageOf } from "../../../src/core/errors.js";
import type { CallDetail } from "../../../src/core/inspect/detail.js";
import { isPlainObject, tryParseJson } from "../../../src/core/json.js";
import { checkSpelling } from "../../../src/core/options.js";
import { type Child, h } from "../dom.js";
import { field, form, offer, select } from "./parts.js";
import { compareLink } from "./screen.js";
import { pathOf, read } from "./server.js";

const OWN_MODEL = ["", "The agent's own"] as const;

function forkForm(
  thread: string,
  request: () => object,
  usedModel: string | undefined,
  ...fields: Child[]
): HTMLElement {
  const [models, problem] = [select("model", [OWN_MODEL]), h("p.failed")];
  async function submit(): Promise<void> {
    const made = await read<{ thread: string }>(pathOf(thread, "forks"), {
      ...request(),
      model: models.value || undefined,
    });
    location.hash = compareLink(made.thread);
  }
  /** Only now, since the command may have to open a model for this. */
  async function listModels(): Promise<void> {
    const { models: names } = await read<{ models: string[] }>("models");
    const choices = [OWN_MODEL, ...names.map((name) => [name, name] as const)];
    offer(
      models,
      choices,
      names.find((name) => name === usedModel),
    );
  }
  const about = h(
    "p.soft",
    {},
    "A fork is a new thread, and this one stays as it is. It asks you before anything that has an effect.",
  );
  const all = h(
    "details.fork",
    {},
    h("summary", {}, "Fork from here"),
    form("Run the fork", submit, about, ...fields, field("Model", models), problem),
  );
  all.addEventListener(
    "toggle",
    () => listModels().catch((error) => problem.replaceChildren(messageOf(error))),
    { once: true },
  );
  return all;
}

export function forkFromCall(
  thread: string,
  position: number,
  { prompt, input: said }: CallDetail,
): HTMLElement {
  const system = h("textarea", { rows: 6, value: prompt.system ?? "" });
  const input = said === undefined ? undefined : h("textarea", { rows: 3, value: said });
  // A text area has its own line ends, so it is compared with itself.
  const before = { system: system.value, input: input?.value };
  const request = () => ({
    position,
    system: system.value === before.system ? (prompt.system ?? "") : system.value,
    input: input?.value === before.input ? undefined : input?.value,
  });
  return forkForm(
    thread,
    request,
    prompt.model,
    field("System prompt", system),
    input && field("Input", input),
  );
}

export function forkFromStep(thread: string, position: number, state: object): HTMLElement {
  const changes = h("textarea", { rows: 4, placeholder: '{ "topic": "tides" }' });
  function request(): object {
    const update = tryParseJson(changes.value.trim() || "{}");
    if (!isPlainObject(update))
      throw new Error('Write the keys that change as a JSON object, such as { "topic": "tides" }.');
    checkSpelling("The change", Object.keys(update), Object.keys(state));
    return { position, update };
  }
  return forkForm(thread, request, undefined, field("Keys of the state to change, as JSON", changes));
}
