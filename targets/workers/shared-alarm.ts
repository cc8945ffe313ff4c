// A Durable Object has one alarm. This keeps two times, ours and that of the user's own code, and has the alarm ring
// at the earlier. The user's code goes on calling `setAlarm`, `getAlarm` and `deleteAlarm`, and sees only its own.
import { keyedQueue } from "../../src/core/async.js";

const KEY = "victor.alarms";
/** As the platform retries a handler that throws. https://developers.cloudflare.com/durable-objects/api/alarms/ */
const RETRIES = { count: 6, firstMs: 2000 };

/** What is used of a Durable Object's `ctx.storage` for its alarm. */
export interface AlarmStorage {
  get(key: string): Promise<unknown>;
  put(key: string, value: unknown): Promise<void>;
  delete(key: string): Promise<unknown>;
  deleteAll(): Promise<void>;
  getAlarm(): Promise<number | null>;
  setAlarm(time: number | Date): Promise<void>;
  deleteAlarm(): Promise<void>;
}

interface Times {
  ours?: number;
  theirs?: number;
  /** How often their handler has thrown. */
  failures?: number;
}

export class SharedAlarm {
  readonly #real: Pick<AlarmStorage, "getAlarm" | "setAlarm" | "deleteAlarm">;
  readonly #inOrder = keyedQueue();
  #times: Times | undefined;
  /** Set while their handler runs, until it sets or deletes the alarm. Its time stays stored, in case of an eviction. */
  #isRinging = false;

  constructor(private readonly storage: AlarmStorage) {
    this.#real = {
      getAlarm: storage.getAlarm.bind(storage),
      setAlarm: storage.setAlarm.bind(storage),
      deleteAlarm: storage.deleteAlarm.bind(storage),
    };
    storage.getAlarm = () => this.#use(async ({ theirs = null }) => (this.#isRinging ? null : theirs));
    storage.deleteAlarm = () => this.#setTheirs(undefined);
    storage.setAlarm = async (time) => {
      if (!(Number(time) > 0))
        throw new TypeError("setAlarm() takes a Date or a time in milliseconds since 1970.");
      await this.#setTheirs(Number(time));
    };
  }

  /** With no time, we need no alarm. */
  set(ours: number | undefined): Promise<void> {
    return this.#use(async (times) =>
      ours === undefined && times.ours === undefined ? undefined : this.#save({ ...times, ours }),
    );
  }

  /** Call it when the alarm rings. It runs their handler if their time has come. */
  async ring(handler: () => unknown): Promise<void> {
    if (this.#isRinging) return;
    // With no times stored, the alarm is older than this mechanism, and may be theirs.
    const { theirs, ours, failures = 0 } = await this.#use(async (times) => times);
    if (theirs === undefined ? ours !== undefined : theirs > Date.now() && (ours ?? Infinity) < theirs)
      return;
    this.#isRinging = true;
    let next: Times = { theirs: undefined, failures: undefined };
    try {
      await handler();
    } catch (error) {
      console.error(error);
      if (failures < RETRIES.count)
        next = { theirs: Date.now() + RETRIES.firstMs * 2 ** failures, failures: failures + 1 };
    }
    await this.#use(async (times) => {
      if (this.#isRinging) await this.#save({ ...times, ...next });
      this.#isRinging = false;
    });
  }

  /** Empties the object's storage, and keeps their alarm. */
  deleteAll(): Promise<void> {
    return this.#use(async ({ theirs }) => {
      await this.#save({});
      await this.storage.deleteAll();
      if (theirs !== undefined) await this.#save({ theirs });
    });
  }

  #setTheirs(theirs: number | undefined): Promise<void> {
    return this.#use(({ ours }) => {
      this.#isRinging = false;
      return this.#save({ ours, theirs });
    });
  }

  #use<T>(work: (times: Times) => Promise<T>): Promise<T> {
    return this.#inOrder("", async () => {
      this.#times ??= ((await this.storage.get(KEY)) as Times) ?? {
        theirs: (await this.#real.getAlarm()) ?? undefined,
      };
      return work(this.#times);
    });
  }

  async #save(times: Times): Promise<void> {
    this.#times = times;
    const at = Math.min(times.ours ?? Infinity, times.theirs ?? Infinity);
    // With no await between them, these are stored together.
    await Promise.all(
      at < Infinity
        ? [this.storage.put(KEY, times), this.#real.setAlarm(at)]
        : [this.storage.delete(KEY), this.#real.deleteAlarm()],
    );
  }
}
