// How a model marks thinking and calls in the text of a reply. `chatFormat` learns this from a template.

/** In a piece of markup, any id, number or name. */
export const ANY = "\ue000";
/** In a piece of markup, the key of the field that it ends. */
export const KEY = "\ue001";

/** A tag, such as `<tool_call>`, `<|end|>` or `[ARGS]`. */
export const TAG = String.raw`<[^<>\s]{1,48}>|\[\/?[A-Z][A-Z_ ]{1,46}\]`;

/** Arguments that are written one by one: `start`, the key, `afterKey`, the value, `end`. */
export interface FieldSyntax {
  readonly start: string;
  readonly afterKey: string;
  /** Replaces `afterKey` for a value that is not text, if the markup tells the two apart. */
  readonly afterKeyOfJson?: string;
  /** If it is empty, values are literals, as in Python. Otherwise a text stands without quotes. */
  readonly end: string;
  readonly between?: string;
  /** What stands around a text in which nothing is escaped. */
  readonly quotes?: readonly [open: string, close: string];
}

/** Calls are written as an opening, a name, `afterName`, the arguments, and then `next` and another name, or `close`. */
export interface CallSyntax {
  readonly opens: readonly [string, ...string[]];
  readonly afterName: string;
  /** Without them, the arguments are one JSON object. */
  readonly fields?: FieldSyntax;
  readonly next?: string;
  readonly close: string;
}

export interface Markup {
  readonly thinking: readonly (readonly [open: string, close: string])[];
  /** What may stand before the answer, and says nothing. */
  readonly fillers: readonly string[];
  /** What may stand at the very end of a reply, and says nothing. */
  readonly endings: readonly string[];
  readonly calls: readonly CallSyntax[];
}
