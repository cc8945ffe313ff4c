import { getOwn } from "../../json.js";
import { BUILTINS, type ExpressionFunction } from "./builtins.js";
import { failed, itemsOf, Meter } from "./values.js";

/** The values that a workflow's nodes share, by key: its input, and what each node has written. */
export type WorkflowState = Readonly<Record<string, unknown>>;
export type Functions = Readonly<Record<string, ExpressionFunction>>;

const WHOLE_STATE = /^\$?(ctx|state)$/;

/** What one evaluation can see: the state, what it has assigned, and its loop variables. */
export class Environment extends Meter {
  readonly assigned = new Map<string, unknown>();
  readonly #locals = new Map<string, unknown>();
  /** Lists that nothing else refers to, which can grow in place. */
  readonly #unshared = new Set<string>();

  constructor(
    private readonly state: WorkflowState,
    private readonly functions: Functions,
  ) {
    super();
  }

  read(name: string): unknown {
    this.#unshared.delete(name);
    if (this.#locals.has(name)) return this.#locals.get(name);
    if (this.assigned.has(name)) return this.assigned.get(name);
    if (Object.hasOwn(this.state, name) || !WHOLE_STATE.test(name)) return getOwn(this.state, name);
    this.#unshared.clear();
    this.spend(Object.keys(this.state).length + this.assigned.size);
    return { ...this.state, ...Object.fromEntries(this.assigned) };
  }

  assign(name: string, value: unknown): void {
    this.#unshared.delete(name);
    (this.#locals.has(name) ? this.#locals : this.assigned).set(name, this.weigh(value ?? null));
  }

  append(name: string, item: unknown): void {
    if (!this.#unshared.has(name)) this.assign(name, [...itemsOf(this.read(name))]);
    (this.read(name) as unknown[]).push(this.weigh(item ?? null));
    this.#unshared.add(name);
  }

  /** Runs `body` with the name standing for each item in turn. Several names stand for the parts of each item. */
  each(names: readonly string[], list: unknown, body: () => void): void {
    const outer = names.map((name) => this.#locals.get(name));
    const bind = (values: readonly unknown[]) =>
      names.forEach((name, index) => {
        this.#unshared.delete(name);
        if (values[index] === undefined) this.#locals.delete(name);
        else this.#locals.set(name, values[index]);
      });
    for (const item of itemsOf(list)) {
      this.spend(1);
      const parts = names.length > 1 ? itemsOf(item) : [item];
      if (parts.length !== names.length)
        throw failed(`An item has ${parts.length} parts, for ${names.length} names.`);
      bind(parts);
      body();
    }
    bind(outer);
  }

  call(name: string, args: unknown[]): unknown {
    const callee = getOwn(this.functions, name) ?? getOwn(BUILTINS, name);
    // `get` walks nothing, and is what a loop calls on a large map.
    const result = (callee as (...args: unknown[]) => unknown)(...(name === "get" ? args : this.weigh(args)));
    if (!(result instanceof Promise)) return result;
    result.catch(() => {});
    throw failed(`${name}() is async, so it can only be a whole condition or transform.`);
  }
}
