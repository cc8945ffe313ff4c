// How entries and records look in the store underneath.
import { FORMAT_VERSION, frozenEntry, SEALED } from "../../../core/journal/entry.js";
import { type Json, toJson } from "../../../core/json.js";
import type { Entry } from "../../../core/ports/store.js";
import { FILES } from "../../files/store-files.js";
import type { Cipher } from "./cipher.js";

/** How many characters of recent entries are kept open, since each turn reads those of the turns before it. */
const CACHED_CHARS = 4_000_000;
/** The start of a sealed text is its nonce, which no other has. */
const NONCE_CHARS = 32;

interface Opened {
  thread: string;
  position: number;
  sealed: string;
  entry: Entry;
}

/** Whether programs and users choose the keys of this namespace. Ours are numbers and digests. */
export const hidesKeys = (namespace: string) => namespace.startsWith(FILES) || namespace.startsWith("state:");

export class Sealed {
  readonly #recent = new Map<string, Opened>();
  #recentChars = 0;

  constructor(private readonly cipher: Cipher) {}

  sealEntry(thread: string, position: number, given: Entry): Entry {
    const entry = frozenEntry(given);
    const sealed = this.cipher.seal(JSON.stringify(entry), ["entry", thread, position]);
    this.#remember({ thread, position, sealed, entry });
    return Object.freeze({ v: FORMAT_VERSION, type: SEALED, scope: "", at: 0, data: sealed });
  }

  openEntry(thread: string, position: number, { data }: Entry): Entry {
    const sealed = `${data}`;
    const known = this.#recent.get(sealed.slice(0, NONCE_CHARS));
    if (known?.position === position && known.thread === thread && known.sealed === sealed)
      return known.entry;
    const text = this.cipher.open(
      sealed,
      ["entry", thread, position],
      `Entry ${position} of thread "${thread}"`,
    );
    const entry = frozenEntry(JSON.parse(text));
    this.#remember({ thread, position, sealed, entry });
    return entry;
  }

  /** Drops the entries that are kept open. */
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
    const text = JSON.stringify([key, toJson(value, key)]);
    return this.cipher.seal(text, ["record", namespace, this.storedKey(namespace, key)]);
  }

  openRecord(namespace: string, storedKey: string, sealed: Json): [key: string, value: Json] {
    return JSON.parse(
      this.cipher.open(sealed, ["record", namespace, storedKey], `A record in "${namespace}"`),
    );
  }

  #remember(opened: Opened): void {
    if (opened.sealed.length > CACHED_CHARS / 4) return;
    if (this.#recentChars > CACHED_CHARS) this.forget();
    this.#recent.set(opened.sealed.slice(0, NONCE_CHARS), opened);
    this.#recentChars += opened.sealed.length;
  }
}
