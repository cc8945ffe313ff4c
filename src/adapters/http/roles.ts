// Who may do what. Every route asks here before it does anything.
import type { MaybePromise } from "../../core/async.js";
import { invalidArgument, VictorError } from "../../core/errors.js";
import type { Interrupt } from "../../core/journal/turns.js";
import type { Caller, Kind } from "../catalog.js";

/**
 * What a caller wants to do, as a server's `authorize` is told. `answer` is for an interrupt that is a plain
 * question. `edit` is checked besides `approve` when an approval changes the call's `args`. `erase` deletes
 * all of an owner's data, and `purge` deletes old threads. `signal` is for what `ctx.waitFor` waits for.
 * `inspect` and `fork` are for the inspector.
 */
export type Action =
  | "read"
  | "run"
  | "cancel"
  | "delete"
  | "rename"
  | "mark"
  | "signal"
  | "answer"
  | "decline"
  | "approve"
  | "edit"
  | "erase"
  | "purge"
  | "sync"
  | "inspect"
  | "fork";

/** What a caller is about to do, for a server's `authorize` function to allow or refuse. */
export interface Attempt<Who extends Caller = Caller> {
  action: Action;
  /** What `auth` returned. */
  caller: Who;
  /** What the server would decide with no `authorize`. */
  allowed: boolean;
  /** Whose threads it concerns. A purge of everyone's has none. */
  owner?: string;
  thread?: string;
  /** For `run`: the kind of thing that is run. */
  kind?: Kind;
  /** For `run`: the name of the agent, workflow, team or tool. For `signal`: the signal's. */
  name?: string;
  /** For `run`: the settings that the client chose. */
  settings?: Readonly<Record<string, string>>;
  /** For `run`: how many turns are kept, if the run takes the later ones back. */
  rewind?: number;
  /** For `answer`, `decline`, `approve` and `edit`: the interrupt in question. */
  interrupt?: Interrupt;
  /** The answer that the caller gave to it. */
  answer?: unknown;
}

/** A server's `authorize` function, which decides whether a caller may do something. Only `true` allows. */
export type Authorize<Who extends Caller = Caller> = (attempt: Attempt<Who>) => MaybePromise<boolean>;

export type Deed = Omit<Attempt, "caller" | "allowed">;

const WORDS: Record<Action, string> = {
  read: "read this thread",
  run: "run this thread",
  cancel: "cancel this thread",
  delete: "delete this thread",
  rename: "rename this thread",
  mark: "mark a turn of this thread",
  signal: "send a signal to this thread",
  answer: "answer this question",
  decline: "decline this",
  approve: "approve this",
  edit: "change the arguments of this call",
  erase: "erase an owner",
  purge: "purge threads",
  sync: "sync through this hub",
  inspect: "use the inspector",
  fork: "fork this thread",
};
const FOR_STAFF: readonly Action[] = ["approve", "edit", "signal", "erase", "purge", "inspect", "fork"];

/** Staff, or the operator of a server that has no `auth`. */
export const isTrusted = ({ owner, staff }: Caller) => owner === undefined || staff === true;

/** The owner that a request is about. No hook can open another owner's threads to a caller who is not staff. */
export function ownerFor(caller: Caller, named: string | undefined): string | undefined {
  if (named === "") throw invalidArgument('At "owner": it is empty.');
  if (named !== undefined && named !== caller.owner) checkStaff(caller);
  return named ?? caller.owner;
}

export function checkStaff(caller: Caller): void {
  if (isTrusted(caller)) return;
  throw new VictorError(
    "forbidden",
    "Only staff reach other owners' threads. To allow it, have `auth` return `staff: true` for this caller.",
  );
}

/** What one caller may do. */
export class Permissions {
  constructor(
    readonly caller: Caller,
    private readonly authorize: Authorize | undefined,
  ) {}

  get hasHook(): boolean {
    return !!this.authorize;
  }

  async allows(deed: Deed): Promise<boolean> {
    const allowed = this.#byDefault(deed);
    if (!this.authorize) return allowed;
    try {
      return (await this.authorize({ ...deed, caller: this.caller, allowed })) === true;
    } catch (error) {
      console.error(error);
      return false;
    }
  }

  async check(deed: Deed): Promise<void> {
    if (await this.allows(deed)) return;
    throw new VictorError("forbidden", `You may not ${WORDS[deed.action]}. ${this.#advice(deed.action)}`);
  }

  #byDefault({ action, owner }: Deed): boolean {
    const { caller } = this;
    // Staff do not speak in an owner's name.
    if (action === "run") return caller.owner === undefined || caller.owner === owner;
    return isTrusted(caller) || !FOR_STAFF.includes(action);
  }

  #advice(action: Action): string {
    if (this.authorize) return `To allow it, have \`authorize\` return true for the action "${action}".`;
    const hook = `give the server \`authorize: ({ action, allowed }) => allowed || action === "${action}"\``;
    return FOR_STAFF.includes(action)
      ? `Staff may, for whom \`auth\` returns \`staff: true\`. To let owners do it themselves, ${hook}.`
      : `To allow it, ${hook}.`;
  }
}
