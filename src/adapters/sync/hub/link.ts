// A device's connection to a hub: its requests, and the key with which all that they carry is sealed.
import { fromBase64, toBase64 } from "@exodus/bytes/base64.js";
import { randomBytes } from "@noble/hashes/utils.js";
import { backoff, sleep, withTimeLimit } from "../../../core/async.js";
import { invalidArgument, messageOf, VictorError } from "../../../core/errors.js";
import { isPlainObject, tryParseJson } from "../../../core/json.js";
import { stopwatch } from "../../../core/time.js";
import { Cipher, KEY_BYTES, type Place } from "../encryption/cipher.js";
import { lockUp, type Secret, unlock } from "../encryption/lock.js";
import { hashOf } from "../hash.js";
import {
  HUB_FORMAT,
  HUB_PATH,
  type HubLock,
  type HubReply,
  type HubRequest,
  IN_THE_CLEAR,
} from "./protocol.js";

const TRIES = 4;
const FIRST_RETRY_MS = 50;
/** Enough for a full request on a slow mobile connection. */
const TIMEOUT_MS = 60_000;

type Headers = Record<string, string> | globalThis.Headers | [string, string][];

/** How a hub is reached. */
export interface HubOptions {
  /** Sent with each request, such as `{ authorization: "Bearer TOKEN" }`. A function is asked each time. */
  headers?: Headers | (() => Headers | Promise<Headers>);
  /** Used in place of the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Response | Promise<Response>;
}

export class HubLink {
  readonly url: string;
  #key: Uint8Array | undefined;
  #cipher: Cipher | undefined;

  /** With no `secret`, all travels in the clear. */
  constructor(
    address: string | URL,
    private readonly options: HubOptions,
    readonly secret: () => Secret | undefined,
  ) {
    const base = (globalThis as { location?: { href: string } }).location?.href;
    const url = URL.canParse(`${address}`, base) && `${address}` ? new URL(address, base) : undefined;
    if (!url || !/^https?:$/.test(url.protocol))
      throw invalidArgument(
        `sync() takes a store, or the address of a hub such as "https://example.com/agent", and not "${address}".`,
      );
    if (url.username || url.password)
      throw invalidArgument("A hub's address may have no password. Send it in `headers`.");
    url.pathname = url.pathname.replace(/\/*$/, HUB_PATH);
    this.url = url.href;
  }

  /** The hub's key in base64, if it is sealed. Until the hub names its own, this is one that it could be given. */
  get key(): string | undefined {
    return this.#key && toBase64(this.#key);
  }

  /** Begins with the key that is known, or else with a new one. */
  start(known: string | undefined): void {
    if (this.secret()) this.#use(known ? fromBase64(known) : (this.#key ?? randomBytes(KEY_BYTES)));
  }

  /** Takes the key out of the lock that the hub has. */
  async adopt({ id, key }: HubLock): Promise<void> {
    const secret = this.secret();
    if (!secret)
      throw new VictorError(
        "wrong_key",
        "The hub's data is encrypted. Sync an encrypted store, or give its `passphrase`.",
      );
    if (id === IN_THE_CLEAR || !key)
      throw new VictorError(
        "wrong_key",
        "The hub has this owner's data in the clear, so nothing was sent. Use another owner, or erase this one there first.",
      );
    this.#use(await unlock(key, secret, "the hub's data"));
    if (this.#lockId !== id) throw new VictorError("tampered", "The hub's lock does not belong to its data.");
  }

  #use(key: Uint8Array): void {
    [this.#key, this.#cipher] = [key, new Cipher(key)];
  }

  get #lockId(): string {
    return this.#cipher?.nameOf(["lock"]).slice(0, 12) ?? IN_THE_CLEAR;
  }

  nameOf(...place: Place): string {
    return this.#cipher?.nameOf(place) ?? hashOf(JSON.stringify(place), 22);
  }

  seal(text: string, ...place: Place): string {
    return this.#cipher?.seal(text, place) ?? text;
  }

  open(text: string, ...place: Place): string {
    return this.#cipher?.open(text, place, "Data on the hub") ?? text;
  }

  /** With `storesLock`, the request gives the hub a lock that the present secret opens. */
  async send(
    request: Omit<HubRequest, "v" | "lock">,
    signal: AbortSignal,
    storesLock = false,
  ): Promise<HubReply> {
    const key = storesLock && this.#key ? await lockUp(this.#key, this.secret() as Secret) : undefined;
    const body = JSON.stringify({ v: HUB_FORMAT, lock: { id: this.#lockId, key }, ...request });
    const elapsed = stopwatch();
    // The hub knows a request that it has carried out, so any may be repeated.
    for (let attempt = 1; ; attempt++) {
      try {
        const tooSlow = () => this.#failure(`did not answer in ${TIMEOUT_MS / 1000} s.`, true);
        return await withTimeLimit(TIMEOUT_MS, tooSlow, signal, (limited) => this.#post(body, limited));
      } catch (cause) {
        signal.throwIfAborted();
        const error =
          cause instanceof VictorError
            ? cause
            : this.#failure(`cannot be reached. ${messageOf((cause as Error)?.cause ?? cause)}`, true, cause);
        if (!error.retryable || attempt === TRIES || elapsed() >= TIMEOUT_MS) throw error;
        await sleep(backoff(attempt, FIRST_RETRY_MS), signal);
      }
    }
  }

  async #post(body: string, signal: AbortSignal): Promise<HubReply> {
    const { headers: given, fetch: send = fetch } = this.options;
    const headers = new globalThis.Headers(typeof given === "function" ? await given() : given);
    headers.set("content-type", "application/json");
    const response = await send(this.url, { method: "POST", headers, body, signal });
    const reply = tryParseJson(await response.text());
    const { v, error } = (isPlainObject(reply) ? reply : {}) as { v?: number; error?: Partial<VictorError> };
    if (response.ok && v === HUB_FORMAT) return reply as unknown as HubReply;

    const { status } = response;
    const retryable = status >= 500 || status === 429 || status === 408;
    if (status === 404 || response.ok)
      throw this.#failure(
        "is no hub, or its reply was cut. Give the address of an app that was made with createApp({ sync: true }).",
        response.ok,
      );
    if (typeof error?.code !== "string" || retryable)
      throw this.#failure(`answered with status ${status}. ${error?.message ?? ""}`.trim(), retryable);
    throw new VictorError(error.code, `The hub refused: ${error.message}`);
  }

  #failure(what: string, retryable: boolean, cause?: unknown): VictorError {
    return new VictorError("sync_failed", `${this.url.split("?")[0]} ${what}`, { retryable, cause });
  }
}
