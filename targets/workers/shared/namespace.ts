import { invalidArgument } from "../../../src/core/errors.js";

/** What is used of a Durable Object's id. */
export interface ObjectId {
  readonly name?: string;
  readonly jurisdiction?: string;
  toString(): string;
}

/** What is used of a Durable Object binding. */
export interface ObjectNamespace {
  getByName(name: string): { fetch(input: never): Promise<unknown> };
  idFromName?(name: string): ObjectId;
  idFromString?(id: string): ObjectId;
  get?(id: never): { fetch(input: never): Promise<unknown> };
}

interface Binding extends ObjectNamespace {
  idFromString(id: string): ObjectId;
  jurisdiction(name: string): ObjectNamespace;
}

/** The namespace of the object with this `ctx`, if it is among the Worker's exports or in `env`. */
export function ownNamespace(
  ctx: { id: ObjectId; exports?: unknown },
  env: unknown,
): ObjectNamespace | undefined {
  const candidates: unknown[] = [...Object.values(ctx.exports ?? {}), ...Object.values(env ?? {})];
  const own = candidates.filter(isBinding).find((binding) => accepts(binding, ctx.id));
  // What an object shares must stay where the object has to.
  return ctx.id.jurisdiction ? own?.jurisdiction(ctx.id.jurisdiction) : own;
}

/** By its class, since a service binding seems to have every method, and sends each call to its service. */
const isBinding = (value: unknown): value is Binding =>
  Object.prototype.toString.call(value).endsWith("DurableObjectNamespace]");

function accepts(binding: Binding, id: ObjectId): boolean {
  try {
    return !!binding.idFromString(id.toString());
  } catch {
    return false; // an id of another class
  }
}

export function noNamespace() {
  return invalidArgument(
    "A budget with a key, team and global state, memory and the response cache are kept in other objects of this class, " +
      "whose binding is not in `env`. Give the class the member `objects = this.env.YOUR_BINDING`.",
  );
}
