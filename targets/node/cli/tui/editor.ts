import { createInterface, emitKeypressEvents, type Interface, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import { usageError } from "../exit.js";

const DEFAULT_KEYS = {
  send: "enter",
  newline: "ctrl+j",
  stop: "escape",
  approvals: "shift+tab",
  undo: "ctrl+z",
  exit: "ctrl+d",
};
export type Action = keyof typeof DEFAULT_KEYS;
/** With those that cannot be bound to another key. */
export type KeyAction = Action | "interrupt" | "complete";

/** Stands for a line break in readline, which knows only one line. */
const BREAK = "\ue000";
const PASTE_MODE = "\x1b[?2004";

/** "Alt-Return" is "alt+enter". */
function spelled(written: string): string {
  const words = written
    .toLowerCase()
    .replace("return", "enter")
    .replace(/\besc\b/, "escape")
    .replace("control", "ctrl")
    .split(/[\s+-]+/);
  return [...words.slice(0, -1).sort(), words.at(-1)].join("+");
}

export function bindingsOf(own: Partial<Record<Action, string>> = {}): Record<Action, string> {
  const entries = Object.entries(DEFAULT_KEYS).map(
    ([action, key]) => [action, spelled(own[action as Action] ?? key)] as const,
  );
  for (const [action, key] of entries) {
    if (
      !/^(?:alt\+)?(?:ctrl\+)?(?:shift\+)?(?:enter|escape|tab|up|down|f\d\d?)$|^(?:alt|ctrl)\+[a-z]$/.test(
        key,
      ) ||
      key === "ctrl+c"
    )
      throw usageError(
        `keys.${action}: "${key}" cannot be bound. Write a key such as ctrl+s, alt+enter or f2.`,
      );
    const [other] = entries.find((entry) => entry[1] === key) ?? [];
    if (other !== action) throw usageError(`keys: ${other} and ${action} are both on ${key}.`);
  }
  return Object.fromEntries(entries) as Record<Action, string>;
}

function nameOf({ name, sequence, ctrl, meta, shift }: Key): string {
  if (sequence === "\n") return "ctrl+j";
  return spelled(
    [meta && name !== "escape" && "alt", ctrl && "ctrl", shift && "shift", name ?? sequence]
      .filter(Boolean)
      .join("+"),
  );
}

/** The text that is being typed. Node's readline does the editing and keeps the history, and draws nothing. */
export class Editor {
  readonly #line: Interface = createInterface({
    input: new PassThrough(),
    output: new PassThrough().resume(),
    terminal: true,
    historySize: 200,
  });
  #isPasting = false;

  constructor(
    private readonly input: NodeJS.ReadStream,
    private readonly output: NodeJS.WriteStream,
    keys: Record<Action, string>,
    onKey: (action?: KeyAction) => void,
  ) {
    const actions = new Map<string, KeyAction>(
      Object.entries(keys).map(([action, key]) => [key, action as Action]),
    );
    actions.set("ctrl+c", "interrupt");
    if (!actions.has("tab")) actions.set("tab", "complete");
    emitKeypressEvents(input, { escapeCodeTimeout: 50 } as never);
    output.write(`${PASTE_MODE}h`);
    input.setRawMode(true).resume();
    input.on("keypress", (text: string | undefined, key: Key) => {
      const name = nameOf(key);
      if (key.name?.startsWith("paste-")) this.#isPasting = key.name === "paste-start";
      const action = this.#isPasting ? undefined : actions.get(name);
      if (action === "newline" || (!action && /^[\r\n]$/.test(key.sequence ?? ""))) this.#line.write(BREAK);
      // Readline itself would send, close or suspend on these.
      else if (!action && !/enter$|^ctrl\+[cdz]$/.test(name)) this.#line.write(text, key);
      onKey(action);
    });
  }

  get parts(): [beforeCursor: string, afterCursor: string] {
    const { line, cursor } = this.#line;
    const text = line.replaceAll(BREAK, "\n");
    return [text.slice(0, cursor), text.slice(cursor)];
  }

  /** Writes at the cursor, in place of so many characters before it. */
  put(text: string, replaces = 0): void {
    const { line, cursor } = this.#line;
    for (const _ of line.slice(cursor - replaces, cursor)) this.#line.write(null, { name: "backspace" });
    this.#line.write(text.replace(/\r\n?|\n/g, BREAK));
  }

  /** Empties it, and adds its text to the history. */
  take(): string {
    const text = this.parts.join("");
    this.#line.write(null, { name: "return" });
    return text.trim();
  }

  close(): void {
    this.output.write(`${PASTE_MODE}l`);
    this.input.removeAllListeners("keypress").setRawMode(false).pause();
  }
}
