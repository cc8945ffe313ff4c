import type { Hono } from "hono";
import type { Agent } from "../../core/agent/agent.js";
import type { MaybePromise } from "../../core/async.js";
import { type Caller, OFFER_OPTIONS, type Offer } from "../catalog.js";
import type { Collection } from "./collection.js";
import type { Host } from "./host.js";
import type { Attempt } from "./roles.js";
import type { Threads } from "./threads.js";

/** Who may ask, and how much. */
export interface AccessOptions<Who extends Caller = Caller> {
  /** Required as a bearer token on every route but `/health`. */
  token?: string;
  /**
   * Says who is making a request, or returns nothing to refuse it. The result needs an `owner`. `env` is a
   * Worker's bindings.
   */
  auth?(request: Request, env: never): MaybePromise<(Who & Caller & { owner: string }) | undefined | null>;
  /**
   * The host names that the server answers to. With no `token` or `auth` the default is the loopback names,
   * and otherwise any.
   */
  allowedHosts?: readonly string[];
  /** Other sites whose pages may call it, such as "https://app.example". */
  allowedOrigins?: readonly string[];
  /** The largest request body that is accepted. The default is 10 MB. */
  maxBodyBytes?: number;
}

/** What a server serves, and what each caller may do with it. */
export interface ServedOptions<Who extends Caller = Caller> extends Offer {
  /**
   * Decides whether a caller may do something. `attempt.allowed` is what the server would decide by default.
   * Throwing denies.
   */
  authorize?(attempt: Attempt<NoInfer<Who>>): MaybePromise<boolean>;
  /** What a client may choose for each run of an agent, such as the model. */
  settings?: {
    /** The first of each list is the default. */
    choices(): MaybePromise<Readonly<Record<string, readonly string[]>>>;
    agentFor(chosen: Readonly<Record<string, string>>): MaybePromise<Agent<never, never>>;
    /** @internal Hears a thread's own settings, when they change and before each of its runs. */
    onChosen?(thread: string, chosen: Readonly<Record<string, string>>): void;
  };
  /**
   * Serves MCP at `/mcp`. Pass `mcpHandler` of "victor-edge/mcp", which is a separate import since its SDK is
   * large.
   */
  mcp?(offer: Offer): (request: Request, caller: Caller, threads: Threads) => Promise<Response>;
  /**
   * Makes the app a hub, through which each owner's devices `sync()`. What they send is kept in the app's store,
   * apart from the threads that it serves.
   */
  sync?: boolean;
}

/** The settings of `createApp()`: what it serves, and who may use it. */
export interface ServerOptions<Who extends Caller = Caller> extends AccessOptions<Who>, ServedOptions<Who> {
  /**
   * Gives the `ctx.context` of the runs that get none from `auth`, such as those that the server wakes or recovers.
   * `env` is a Worker's bindings.
   */
  context?(owner: string | undefined, env: never): unknown;
  /** Abort it to stop every run that is in progress, and the waking of threads, so that the store can be closed. */
  signal?: AbortSignal;
  /** Serves the inspector at `/inspect`, for staff. Pass `inspector()` of "victor-edge/inspector". */
  inspect?: Inspector;
}

/** What `inspector()` returns, for the option `inspect` of `createApp()`. */
export interface Inspector {
  /** The pattern of the routes that the app must guard. */
  readonly paths: string;
  /** @internal */
  mount(app: Hono<ServerEnv>, host: Host): void;
}

export const ACCESS_OPTIONS = ["token", "auth", "allowedHosts", "allowedOrigins", "maxBodyBytes"] as const;
export const SERVED_OPTIONS = [...OFFER_OPTIONS, "authorize", "settings", "mcp", "sync"] as const;

export type ServerEnv = { Variables: { caller: Caller; threads: Threads; collection: Collection } };
