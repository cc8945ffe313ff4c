import type { Agent } from "../../core/agent/agent.js";
import type { MaybePromise } from "../../core/async.js";
import type { Caller, Offer } from "../catalog.js";
import type { Threads } from "./threads.js";

/** Who may ask, and how much. */
export interface AccessOptions {
  /** Required as a bearer token on every route but `/health`. */
  token?: string;
  /** Says who is asking, or returns nothing to refuse. It needs an `owner`. `env` is a Worker's bindings. */
  auth?(request: Request, env: never): MaybePromise<(Caller & { owner: string }) | undefined>;
  /** The names that the server answers to. With no `token` or `auth` the default is loopback's, and else any. */
  allowedHosts?: readonly string[];
  /** Other sites whose pages may call it, such as "https://app.example". */
  allowedOrigins?: readonly string[];
  /** The default is 10 MB. */
  maxBodyBytes?: number;
}

export interface ServedOptions extends Offer {
  /** What a client may choose for each run of an agent, such as the model. */
  settings?: {
    /** The first of each list is the default. */
    choices(): MaybePromise<Readonly<Record<string, readonly string[]>>>;
    agentFor(chosen: Readonly<Record<string, string>>): MaybePromise<Agent<never, never>>;
  };
  /** Serves `/mcp`. Pass `mcpHandler` of "victor-edge/mcp", which is apart since the SDK is large. */
  mcp?(offer: Offer): (request: Request, caller: Caller) => Promise<Response>;
}

export interface ServerOptions extends AccessOptions, ServedOptions {
  /** Stops every run that is in progress, so that the store can be closed. */
  signal?: AbortSignal;
}

export type ServerEnv = { Variables: { threads: Threads; caller: Caller } };
