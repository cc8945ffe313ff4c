// Messages between the processes of one database, by LISTEN and NOTIFY.
import type { Client, Pool } from "pg";
import { backoff, sleep } from "../../core/async.js";
import { invalidArgument } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import type { Json } from "../../core/json.js";
import type { Channel } from "../../core/ports/store.js";
import { splitText } from "../sql/driver.js";
import { isDirect } from "./driver.js";

/** A notification has under 8,000 bytes, and a character takes three at most. */
const PART_LENGTH = 2600;
/** Notifications are committed one at a time on the whole server, so those of this long go together. */
const GATHER_MS = 10;

/** What `pg` has beyond its published types. */
type Listening = Client & { ref(): void; unref(): void };

const nameOn = async (client: Client | Pool): Promise<string> =>
  (await client.query("SELECT name FROM victor_channel")).rows[0].name;

export class PostgresChannel implements Channel {
  readonly #listeners = new Set<{ topic: string; listener(message: Json): void }>();
  #outbox = new Map<string, Json[]>();
  #connecting: Promise<void> | undefined;
  #isSending = false;
  #isClosed = false;
  #name: string | undefined;
  #client: Listening | undefined;

  /** `isPastPooler` says that `connect` is known to go past any pooler. */
  constructor(
    private readonly pool: Pool,
    private readonly connect: () => Client,
    private readonly isPastPooler: boolean,
  ) {}

  get isOpen(): boolean {
    return !!this.#name && !!this.#client;
  }

  listen(topic: string, listener: (message: Json) => void): () => void {
    const own = { topic, listener };
    this.#listeners.add(own);
    this.#connecting ??= this.#stayConnected();
    return () => void this.#listeners.delete(own);
  }

  send(topic: string, message: Json): void {
    if (!this.isOpen) return;
    getOrCreate(this.#outbox, topic, () => []).push(message);
    if (!this.#isSending) void this.#sendAll();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    // The process would otherwise end in the middle of this.
    this.#client?.ref();
    await this.#client?.end();
  }

  /** Throws unless the connection for listening leads to the store's own tables. */
  async checkAddress(): Promise<void> {
    const client = this.connect().on("error", () => {});
    try {
      await client.connect();
      if ((await nameOn(client)) !== (await nameOn(this.pool)))
        throw invalidArgument(
          "The address to listen on is that of another database or schema than the store's.",
        );
    } finally {
      await client.end().catch(() => {});
    }
  }

  /** The parts of one transaction arrive together and in order. They are numbered, since equal ones would be merged. */
  async #sendAll(): Promise<void> {
    this.#isSending = true;
    while (this.#outbox.size && !this.#isClosed) {
      await sleep(GATHER_MS);
      const parts = splitText(JSON.stringify([...this.#outbox]), PART_LENGTH);
      this.#outbox = new Map();
      const numbered = parts.map((part, index) => `${index + 1}/${parts.length} ${part}`);
      // A message may be lost, and those who wait for one read the journal instead.
      await this.pool
        .query("SELECT pg_notify($1, part) FROM unnest($2::text[]) part", [this.#name, numbered])
        .catch(() => {});
    }
    this.#isSending = false;
  }

  async #stayConnected(): Promise<void> {
    for (let failures = 1; !this.#isClosed; failures++) {
      const client = this.connect() as Listening;
      const ended = new Promise((end) => client.on("error", end).on("end", () => end(undefined)));
      try {
        if (!(await this.#listenOn(client))) return;
        failures = 1;
        if (!this.#isClosed) await ended;
      } catch {
        // The store's own work reports a server that is away.
      } finally {
        this.#client = undefined;
        await client.end().catch(() => {});
      }
      if (!this.#isClosed) await sleep(backoff(Math.min(failures, 5), 100));
    }
  }

  /** Returns false behind a pooler, which would give the listening connection to others. */
  async #listenOn(client: Listening): Promise<boolean> {
    await client.connect();
    const name = await nameOn(client);
    if (!this.isPastPooler && !(await isDirect(client))) {
      console.warn(
        "Postgres is behind a pooler, so servers learn of each other's runs only from what is stored. To pass on each word as it comes, give the database's own address to openStore() as listenUrl, or to the victor command as VICTOR_DB_LISTEN.",
      );
      return false;
    }
    let text = "";
    client.on("notification", ({ payload = "" }) => {
      const [head = "", index, count] = /^(\d+)\/(\d+) /.exec(payload) ?? [];
      text = (index === "1" ? "" : text) + payload.slice(head.length);
      if (!head || index !== count) return;
      for (const [topic, messages] of JSON.parse(text) as [string, Json[]][])
        for (const own of this.#listeners)
          if (own.topic === topic) for (const message of messages) own.listener(message);
    });
    await client.query(`LISTEN ${client.escapeIdentifier(name)}`);
    client.unref();
    [this.#name, this.#client] = [name, client];
    return true;
  }
}
