import { messageOf, VictorError } from "../../../src/core/errors.js";
import { type Json, toOptionalJson } from "../../../src/core/json.js";
import type { Records } from "../../../src/core/ports/store.js";
import { noNamespace, type ObjectNamespace } from "./namespace.js";
import { type Call, requestOf, shardOf } from "./protocol.js";

/** How long others wait for an object that died in the middle of an update. A slow one asks for more each time. */
const HOLD_MS = { first: 2000, most: 60_000 };

/** Records that live in other objects. With no `objects`, any use of them fails. */
export function remoteRecords(objects: ObjectNamespace | undefined): Records {
  async function send<Result>(call: Call): Promise<Result> {
    if (!objects) throw noNamespace();
    const stub = objects.getByName(await shardOf(call.namespace));
    let reply: { result: Result; error?: { code: string; message: string; retryable?: boolean } };
    try {
      reply = JSON.parse(await ((await stub.fetch(requestOf(call) as never)) as Response).text());
    } catch (cause) {
      const message = `The object with the shared records did not answer. (${messageOf(cause)})`;
      throw new VictorError("store_failed", message, { cause, retryable: true });
    }
    if (reply.error) throw new VictorError(reply.error.code, reply.error.message, reply.error);
    // Such as a class whose own `fetch` answered in place of ours.
    if (!("result" in reply)) throw new VictorError("store_failed", "The object keeps no shared records.");
    return reply.result;
  }

  return {
    get: async (namespace, key) => (await send<{ value?: Json }>({ method: "get", namespace, key })).value,

    list: (namespace, query) => send({ method: "list", namespace, query }),

    async write(namespace, given) {
      const changes = Array.from(given, ([key, value]) => ({ key, value: toOptionalJson(value, key) }));
      if (changes.length) await send({ method: "write", namespace, changes });
    },

    async update(namespace, key, change) {
      for (let holdMs = HOLD_MS.first; ; holdMs = Math.min(2 * holdMs, HOLD_MS.most)) {
        const lock = await send<{ ticket: string; value?: Json }>({ method: "lock", namespace, key, holdMs });
        const { ticket } = lock;
        let value: ReturnType<typeof change>;
        try {
          value = change(lock.value);
          toOptionalJson(value, key);
        } catch (error) {
          await send({ method: "unlock", namespace, ticket }).catch(() => {}); // else it lapses
          throw error;
        }
        if (await send<boolean>({ method: "commit", namespace, ticket, value })) return value;
      }
    },
  };
}
