// The Jinja library, with what it lacks of the original and chat templates use.
import * as library from "@huggingface/jinja";
import { pythonText, strftime } from "./python.js";

// The library's types name their files without extensions, so they do not resolve. These are the parts used here.
interface Value {
  type: string;
  value: unknown;
  builtins: Map<string, Value>;
}

interface Scope {
  set(name: string, plain: unknown): Value;
}

interface Node {
  type: string;
  value?: unknown;
  operand?: Node;
  filter?: Node;
  callee?: Node;
  args?: Node[];
  object?: Node;
  property?: Node;
  computed?: boolean;
  iterable?: Node;
  operator?: { value: string };
  left?: Node;
  right?: Node;
}

const Environment: new () => Scope = library.Environment;
const Interpreter: new (scope: Scope) => { evaluate(node: Node | undefined, scope: Scope): Value } =
  library.Interpreter;

const wrapped = (plain: unknown) => new Environment().set("value", plain);
const itemsOf = (list: Value) => list.value as Value[];
const entriesOf = (object: Value) => object.value as Map<unknown, Value>;
/** A node for a value that is known already. */
const known = (value: Value): Node => ({ type: "Known", value });

function plainOf({ value }: Value): unknown {
  if (Array.isArray(value)) return value.map(plainOf);
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, plainOf(item)]));
  return value;
}

const textOf = (value: Value) => pythonText(value.type === "NullValue" ? null : plainOf(value));
const isMissing = ({ type }: Value) => type === "UndefinedValue";

/** Each returns `undefined` where the library's own filter will do. */
const FILTERS: Record<string, (operand: Value) => unknown> = {
  string: textOf,
  trim: (operand) => textOf(operand).trim(),
  upper: (operand) => textOf(operand).toUpperCase(),
  lower: (operand) => textOf(operand).toLowerCase(),
  length: (operand) => (isMissing(operand) ? 0 : undefined),
  items: (operand) => (isMissing(operand) ? [] : undefined),
  list: (operand) => (operand.value instanceof Map ? [...operand.value.keys()] : undefined),
  min: (operand) => Math.min(...(plainOf(operand) as number[])),
  max: (operand) => Math.max(...(plainOf(operand) as number[])),
  dictsort(operand) {
    const entries = operand.value instanceof Map ? [...operand.value] : [];
    if (typeof entries[0]?.[0] !== "number") return undefined;
    return entries.sort(([a], [b]) => a - b).map(([key, item]) => [key, plainOf(item)]);
  },
};

function isIn({ value }: Value, among: Value): boolean | undefined {
  if (Array.isArray(among.value)) return itemsOf(among).some((item) => item.value === value);
  return value === undefined || among.value === undefined ? false : undefined;
}

/** A tool's schema may lack what a template counts on, such as a description, and that must not fail it. */
const OPERATORS: Record<string, (left: Value, right: Value) => unknown> = {
  "~": (left, right) => textOf(left) + textOf(right),
  "+"(...sides) {
    const [text, ...others] = sides.filter(({ value }) => value !== undefined);
    return text?.type === "StringValue" && !others.length ? text.value : undefined;
  },
  "*": (left, right) => (left.type === "StringValue" ? textOf(left).repeat(Number(right.value)) : undefined),
  in: isIn,
  "not in"(left, right) {
    const isThere = isIn(left, right);
    return isThere === undefined ? undefined : !isThere;
  },
};

const METHODS: Record<string, (object: Value, ...args: Value[]) => Value> = {
  "ArrayValue.append": (list, ...items) => {
    itemsOf(list).push(...items);
    return wrapped(null);
  },
  "ArrayValue.pop": (list, at) => itemsOf(list).splice(Number(at?.value ?? -1), 1)[0] ?? wrapped(undefined),
  "StringValue.format": (text, ...args) =>
    wrapped(textOf(text).replace(/\{\}/g, () => textOf(args.shift() ?? wrapped("")))),
};

class ChatInterpreter extends Interpreter {
  constructor(
    scope: Scope,
    /** What the template's loops go through. */
    private readonly looped: WeakSet<Node>,
  ) {
    super(scope);
  }

  override evaluate(node: Node | undefined, scope: Scope): Value {
    if (!node) return wrapped(undefined);
    const value = this.#evaluate(node, scope);
    return isMissing(value) && this.looped.has(node) ? wrapped([]) : value;
  }

  #evaluate(node: Node, scope: Scope): Value {
    const own = (part: Node | undefined) => this.evaluate(part, scope);
    const usual = (changes?: Partial<Node>) =>
      super.evaluate(changes ? { ...node, ...changes } : node, scope);
    switch (node.type) {
      case "Known":
        return node.value as Value;
      case "TupleLiteral":
        return usual({ type: "ArrayLiteral" });
      case "ObjectLiteral": {
        const object = wrapped({});
        for (const [key, item] of node.value as Map<Node, Node>)
          entriesOf(object).set(own(key).value, own(item));
        return object;
      }
      case "FilterExpression": {
        const [operand, name] = [own(node.operand), String(node.filter?.value)];
        const result = Object.hasOwn(FILTERS, name) ? FILTERS[name]?.(operand) : undefined;
        return result === undefined ? usual({ operand: known(operand) }) : wrapped(result);
      }
      case "BinaryExpression": {
        const operator = node.operator?.value ?? "";
        if (operator === "and" || operator === "or") return usual();
        const [left, right] = [own(node.left), own(node.right)];
        const result = OPERATORS[operator]?.(left, right);
        return result === undefined ? usual({ left: known(left), right: known(right) }) : wrapped(result);
      }
      case "MemberExpression": {
        if (!node.computed || node.property?.type === "SliceExpression") return usual();
        const [object, key] = [own(node.object), own(node.property)];
        if (object.type === "ObjectValue") return entriesOf(object).get(key.value) ?? wrapped(undefined);
        return usual({ object: known(object), property: known(key) });
      }
      case "CallExpression": {
        const { callee, args = [] } = node;
        if (callee?.type !== "MemberExpression" || callee.computed) return usual();
        const [object, name] = [own(callee.object), String(callee.property?.value)];
        const method = METHODS[`${object.type}.${name}`];
        if (method) return method(object, ...args.map(own));
        // A method comes before a key of its name, and a tool's schema often has the key "items".
        const builtIn = object.builtins.get(name);
        return usual({ callee: builtIn ? known(builtIn) : { ...callee, object: known(object) } });
      }
      default:
        return usual();
    }
  }
}

function findLooped(node: unknown, found: WeakSet<Node>): WeakSet<Node> {
  if (typeof node !== "object" || !node) return found;
  const { iterable } = node as Node;
  if (iterable) found.add(iterable);
  for (const child of Object.values(node)) findLooped(child, found);
  return found;
}

const MAX_RANGE = 100_000;

function range(...bounds: number[]): number[] {
  const [start = 0, stop = 0, step = 1] = bounds.length > 1 ? bounds : [0, ...bounds];
  const length = Math.max(0, Math.ceil((stop - start) / step));
  if (!(length <= MAX_RANGE)) throw new Error(`A range has more than ${MAX_RANGE} numbers`);
  return Array.from({ length }, (_, index) => start + index * step);
}

/** Returns a function that renders the template, for which "now" is `date`. */
export function compileJinja(source: string): (variables: object, date: Date) => string {
  const { parsed } = new library.Template(source);
  const looped = findLooped(parsed, new WeakSet());
  return (variables, date) => {
    const scope = new Environment();
    const globals = {
      ...{ true: true, false: false, none: null, True: true, False: false, None: null },
      range,
      strftime_now: (format: string) => strftime(date, format),
      raise_exception(message: string) {
        throw new Error(message);
      },
    };
    for (const [name, value] of Object.entries({ ...globals, ...variables }))
      if (value !== undefined) scope.set(name, value);
    return new ChatInterpreter(scope, looped).evaluate(parsed, scope).value as string;
  };
}
