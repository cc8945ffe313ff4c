// One store, and the processes that reach it through faults.
import { VictorError } from "../../../src/index.js";

/** An `outage` fails more calls in a row than any retry covers. A `lost` call is carried out, and then fails. */
export const FAULTS = ["error", "outage", "lost", "crash before", "crash after"];
const OUTAGE_CALLS = 6;
const MAX_TRIES = 40;

export class World {
  /** How many store calls have been made. */
  calls = 0;
  /** Each effect that a tool, node or model had, in order. */
  effects = [];
  #acknowledged = [];
  #finished = new Set();
  #broken = [];
  #outageUntil = 0;

  /** `faults` has the fault for a store call, by its number. */
  constructor(store, faults) {
    this.store = store;
    this.faults = faults;
  }

  /** Does `work` until it succeeds, as a user would. Each try is a process of its own. */
  async persist(work) {
    for (let tries = 1; ; tries++) {
      const process = this.#start();
      try {
        const result = await work(process);
        if (!process.isDead) return result;
      } catch (error) {
        if (!process.isDead && !/injected|busy|lease_lost/.test(`${error.code} ${error.message}`))
          throw error;
        if (tries === MAX_TRIES) throw error;
      } finally {
        // Time passes, and the leases that were left behind end.
        for (const [thread, epoch] of process.leases) await this.store.renew(thread, epoch, 0);
      }
    }
  }

  /** Reads a stream to its result, and notes what it reports as finished. */
  async follow(thread, stream) {
    let result;
    for await (const event of stream) {
      if (event.type === "tool_result") this.#finished.add(`${thread} ${event.name}`);
      if (event.type === "node_end") this.#finished.add(`${thread} ${event.node}`);
      if (event.type === "stream_end") result = event.result;
    }
    return result;
  }

  count(effect) {
    return this.effects.filter((own) => own === effect).length;
  }

  /** What breaks the promises that hold for every program. */
  async broken() {
    for (const [thread, { position, entries }] of this.#acknowledged) {
      const stored = await this.store.read(thread, { from: position, to: position + entries.length });
      if (JSON.stringify(stored) !== JSON.stringify(entries))
        this.#broken.push(`${thread} lost entry ${position}`);
    }
    return this.#broken;
  }

  #start() {
    const process = { isDead: false, leases: [] };
    process.effect = (name) => {
      if (process.isDead) throw new Error("The process is dead.");
      if (this.#finished.has(name)) this.#broken.push(`${name} ran again after it had finished`);
      this.effects.push(name);
    };
    const wrap = (port) => {
      const methods = Object.entries(port).filter(([, member]) => typeof member === "function");
      const faulty = methods.map(([name]) => [name, (...args) => this.#call(process, port, name, args)]);
      return Object.fromEntries(faulty);
    };
    process.store = { ...wrap(this.store), records: wrap(this.store.records) };
    return process;
  }

  async #call(process, port, name, args) {
    const crash = () => {
      process.isDead = true;
      throw new VictorError("crashed", "The process died.");
    };
    if (process.isDead) crash();
    const fault = this.faults.get(++this.calls);
    if (fault === "crash before") crash();
    if (fault === "outage") this.#outageUntil = this.calls + OUTAGE_CALLS;
    if (fault === "error" || this.calls < this.#outageUntil) throw new Error("An injected error.");

    if (name === "lease") process.leases.push([args[0], args[1].epoch]);
    if (name === "delete") this.#acknowledged = this.#acknowledged.filter(([thread]) => thread !== args[0]);
    const result = await port[name](...args);
    if (fault === "crash after" || process.isDead) crash();
    if (fault === "lost") throw new Error("An injected error, in place of the answer.");
    if (name === "append" && result) this.#acknowledged.push(args);
    return result;
  }
}
