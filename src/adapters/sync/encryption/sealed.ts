// How entries and records look in the store underneath.
import { FORMAT_VERSION, frozenEntry, SEALED } from "../../../core/journal/entry.js";
import { type Json, toJson } from "../../../core/json.js";
import type { Entry } from "../../../core/ports/store.js";
import { FILES } from "../../files/store-files.js";
import { type Cipher, newNonces } from "./cipher.js";

/** How many characters of recent entries and records are kept open, since each turn reads what those before it wrote. */
const CACHED_CHARS = 4_000_000;
/** The start of a sealed text is its nonce, which no other has. */
const NONCE_CHARS = 32;

/** A sealed text that is known to hold `value` at its place, which is a thread and position or a namespace and key. */
interface Opened {
  within: string;
  at: number | string;
  sealed: string;
  value: unknown;
}

/** Whether programs and users choose the keys of this namespace. Ours are numbers and digests. */
export const hidesKeys = (namespace: string) => namespace.startsWith(FILES) || namespace.startsWith("state:");

export class Sealed {
  readonly #recent = new Map<string, Opened>();
  #recentChars = 0;

  constructor(private readonly cipher: Cipher) {}

  sealEntries(thread: string, from: number, entries: readonly Entry[]): Entry[] {
    return newNonces(entries.length).map((nonce, index) => {
      const [value, at] = [frozenEntry(entries[index] as Entry), from + index];
      const sealed = this.cipher.seal(JSON.stringify(value), ["entry", thread, at], nonce);
      this.#remember({ within: thread, at, sealed, value });
      return Object.freeze({ v: FORMAT_VERSION, type: SEALED, scope: "", at: 0, data: sealed });
    });
  }

  openEntry(thread: string, position: number, { data }: Entry): Entry {
    return this.#open("entry", thread, position, data) as Entry;
  }

  /** Drops all that is kept open. */
  forget(): void {
    this.#recent.clear();
    this.#recentChars = 0;
  }

  /** Each name of a path is hidden by itself, so that a folder can still be listed by its prefix. */
  storedKey(namespace: string, key: string): string {
    if (!hidesKeys(namespace)) return key;
    return key.replace(/[^/:]+/g, (name, at) =>
      this.cipher.nameOf([namespace, key.slice(0, at + name.length)]),
    );
  }

  sealRecord(namespace: string, key: string, value: Json | undefined): string | undefined {
    if (value === undefined) return undefined;
    const [pair, at] = [Object.freeze([key, toJson(value, key)]), this.storedKey(namespace, key)];
    const sealed = this.cipher.seal(JSON.stringify(pair), ["record", namespace, at]);
    this.#remember({ within: namespace, at, sealed, value: pair });
    return sealed;
  }

  openRecord(namespace: string, storedKey: string, sealed: Json): [key: string, value: Json] {
    return [...(this.#open("record", namespace, storedKey, sealed) as [string, Json])];
  }

  /** What it returns is frozen, as the values of the store in memory are. */
  #open(kind: "entry" | "record", within: string, at: number | string, given: Json): unknown {
    const sealed = `${given}`;
    const known = this.#recent.get(sealed.slice(0, NONCE_CHARS));
    if (known?.at === at && known.within === within && known.sealed === sealed) return known.value;
    const what = kind === "entry" ? `Entry ${at} of thread "${within}"` : `A record in "${within}"`;
    const parsed = JSON.parse(this.cipher.open(sealed, [kind, within, at], what));
    const value = kind === "entry" ? frozenEntry(parsed) : [parsed[0], toJson(parsed[1], what)];
    this.#remember({ within, at, sealed, value });
    return value;
  }

  #remember(opened: Opened): void {
    if (opened.sealed.length > CACHED_CHARS / 4) return;
    if (this.#recentChars > CACHED_CHARS) this.forget();
    this.#recent.set(opened.sealed.slice(0, NONCE_CHARS), opened);
    this.#recentChars += opened.sealed.length;
  }
}
