import { type Caller, prefixOf } from "../../../src/adapters/catalog.js";
import { COMPLETION_PREFIX } from "../../../src/adapters/http/openai-run.js";
import { isMcpThread } from "../../../src/adapters/http/targets.js";
import { VictorError } from "../../../src/core/errors.js";
import { pick } from "../../../src/core/options.js";
import type { ObjectNamespace } from "../shared/namespace.js";

/** The header in which the Worker tells an object who asks. */
const ENVELOPE = "victor-caller";

/** Which object a request is for: that of one thread, or with no `id` its owner's. */
export interface Address {
  owner: string | undefined;
  id?: string;
}

export interface Envelope {
  caller: Caller;
  /** Whose object it is. Staff reach those of others. */
  owner?: string;
  isOwners?: boolean;
}

/** Chat Completions and MCP name no thread, so theirs are in the owner's object. */
export const isInOwners = (id: string | undefined) =>
  id === undefined || id.startsWith(COMPLETION_PREFIX) || isMcpThread(id);

/**
 * Each thread has an object. Each owner has one more, for the list of threads and for the protocols that name
 * no thread. These names find what is stored, so they must never change.
 */
export function send(
  objects: ObjectNamespace,
  { owner, id }: Address,
  request: Request,
  caller: Caller = {},
): Promise<Response> {
  const isOwners = isInOwners(id);
  const name = isOwners ? `owner:${prefixOf({ owner })}` : `thread:${prefixOf({ owner })}${id}`;
  // Spreading leaves out a getter, and a caller with no owner would be the operator.
  const fields = pick(caller, ["owner", "staff", "name", "metadata"]);
  const envelope: Envelope = { caller: { ...caller, ...fields, context: undefined }, owner, isOwners };
  const headers = new Headers(request.headers);
  headers.set(ENVELOPE, encodeURIComponent(JSON.stringify(envelope)));
  return objects.getByName(name).fetch(new Request(request, { headers }) as never) as Promise<Response>;
}

export function envelopeOf(request: Request): Envelope {
  const header = request.headers.get(ENVELOPE);
  if (header) return JSON.parse(decodeURIComponent(header));
  throw new VictorError("forbidden", "An AppObject takes its requests from createObjectApp.");
}

/** The routes at which objects ask each other. The Worker forwards no request to them. */
export const INTERNAL = {
  report: "/directory",
  interrupts: "/internal/interrupts",
  mentions: "/internal/mentions",
  signal: "/internal/signal",
  remove: "/internal/remove",
  removeAll: "/internal/remove-all",
};

export async function ask<Reply>(
  objects: ObjectNamespace,
  to: Address,
  path: string,
  body: object,
): Promise<Reply> {
  const request = new Request(`http://object${path}`, { method: "POST", body: JSON.stringify(body) });
  const reply = (await (await send(objects, to, request)).json()) as Reply & { error?: VictorError };
  if (reply.error) throw new VictorError(reply.error.code, reply.error.message);
  return reply;
}
