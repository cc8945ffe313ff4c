import { type Caller, prefixOf } from "../../../src/adapters/catalog.js";
import { COMPLETION_PREFIX } from "../../../src/adapters/http/openai.js";

/** What is used of a Durable Object binding. */
export interface ObjectNamespace {
  getByName(name: string): { fetch(input: never): Promise<unknown> };
}

/** The header in which the Worker tells an object who asks. */
const CALLER = "victor-caller";
/** The path at which an owner's object hears of a thread. The Worker forwards no request to it. */
export const REPORT = "/directory";

/**
 * Each thread has an object. Each owner has one more, for the list of threads and for the protocols that name
 * no thread. These names find what is stored, so they must never change.
 */
export function send(
  objects: ObjectNamespace,
  { owner, metadata }: Caller,
  id: string | undefined,
  request: Request,
): Promise<Response> {
  const isOwners = id === undefined || id.startsWith(COMPLETION_PREFIX);
  const name = isOwners ? `owner:${prefixOf({ owner })}` : `thread:${prefixOf({ owner })}${id}`;
  const headers = new Headers(request.headers);
  headers.set(CALLER, encodeURIComponent(JSON.stringify({ owner, metadata, isOwners })));
  return objects.getByName(name).fetch(new Request(request, { headers }) as never) as Promise<Response>;
}

export const callerIn = (request: Request): Caller & { isOwners?: boolean } =>
  JSON.parse(decodeURIComponent(request.headers.get(CALLER) ?? "{}"));
