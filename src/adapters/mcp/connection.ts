// One server's connection. It outlives a session that the server ends, and a sign-in that runs out.
import {
  Client,
  type FetchLike,
  type OAuthClientProvider,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { stdioTransport } from "#mcp-stdio";
import { withTimeLimit } from "../../core/async.js";
import { messageOf, VictorError } from "../../core/errors.js";
import { after } from "../../core/time.js";
import { Secrets } from "./secrets.js";
import type { ServerSettings } from "./settings.js";
import type { McpClient } from "./tools.js";

const LOG_CHARS = 500;
/** A program of an older version may never answer the question of which versions it has. */
const PROGRAM_PROBE_MS = 10_000;
/** Progress keeps a call alive for this long, or for its server's `timeout` if that is longer. */
const LONGEST_CALL_MS = 3_600_000;
const GOODBYE_MS = 2000;
/** One to sign in, and one for a wider scope. */
const MAX_SIGN_INS = 2;
/** How a server of the older HTTP+SSE transport answers a POST to its address. */
const NOT_STREAMABLE = [400, 404, 405];

/**
 * Signs a user in to an MCP server with OAuth. It is the MCP SDK's OAuth provider, with one more step that
 * waits for the user's browser.
 */
export interface McpSignIn extends OAuthClientProvider {
  /**
   * Is called after `redirectToAuthorization`, and resolves with the query that the user's browser came back
   * with.
   */
  waitForRedirect?(): Promise<URLSearchParams>;
}

interface Session {
  client: Client;
  transport: Transport;
  calls: number;
}

export class Connection implements McpClient {
  readonly #server: ServerSettings;
  readonly #signIn: McpSignIn | undefined;
  readonly #fetch: FetchLike;
  readonly #secrets: Secrets;
  readonly #sessions = new Set<Session>();
  #current: Promise<Session> | undefined;
  #signingIn: Promise<void> | undefined;
  #closed = false;
  #log = "";

  constructor(server: ServerSettings, signIn?: McpSignIn, send: typeof fetch = (...args) => fetch(...args)) {
    this.#server = server;
    this.#signIn = signIn;
    this.#secrets = new Secrets(server);
    // The SDK would give the server's headers to its authorization server too.
    this.#fetch = (url, init) => {
      const headers = new Headers(init?.headers);
      if (new URL(url).origin === new URL(server.url as string).origin)
        for (const [name, value] of Object.entries(server.headers ?? {}))
          if (!headers.has(name)) headers.set(name, value);
      return send(url, { ...init, headers });
    };
  }

  /** The end of what a program wrote to its standard error. */
  get log(): string {
    return this.#secrets.hiddenInError(this.#log).slice(-LOG_CHARS);
  }

  listTools: McpClient["listTools"] = (params) => this.#use((client) => client.listTools(params));

  callTool: McpClient["callTool"] = (params, options) => {
    const { timeout } = this.#server;
    const limit = Math.max(timeout ?? 0, LONGEST_CALL_MS);
    const tooLong = () => new VictorError("timeout", `The call did not end within ${limit / 1000} seconds.`);
    return this.#use((client) =>
      withTimeLimit(limit, tooLong, options.signal, (signal) =>
        client.callTool(params, { ...options, signal, timeout }),
      ),
    );
  };

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled([...this.#sessions].map((session) => this.#end(session)));
  }

  /** What leaves here holds no credential, even where the server repeats one. So an error has no `cause`. */
  async #use<Result>(request: (client: Client) => Promise<Result>): Promise<Result> {
    const noteTokens = async () => this.#secrets.noteTokens(await this.#signIn?.tokens());
    try {
      await noteTokens();
      return this.#secrets.hiddenInResult(await this.#send(request).finally(noteTokens));
    } catch (error) {
      throw new VictorError("service_failed", this.#secrets.hiddenInError(this.#explain(error)));
    }
  }

  /** A request is sent again only after a 404 or a demand to sign in, which both mean that it did not run. */
  async #send<Result>(request: (client: Client) => Promise<Result>, mayRenew = true): Promise<Result> {
    this.#current ??= this.#open().catch((error) => {
      this.#current = undefined;
      throw error;
    });
    const opening = this.#current;
    const session = await opening;
    session.calls++;
    try {
      return await this.#signedIn(
        () => request(session.client),
        () => session.transport,
      );
    } catch (error) {
      if (statusOf(error) !== 404 || !session.transport.sessionId || !mayRenew) throw error;
      if (this.#current === opening) this.#current = undefined;
    } finally {
      if (--session.calls === 0 && this.#current !== opening) await this.#drop(session);
    }
    return this.#send(request, false);
  }

  async #open(): Promise<Session> {
    const { type, url } = this.#server;
    if (type === "sse") return this.#connect("sse", "legacy");
    try {
      return await this.#connect("usual", "auto");
    } catch (error) {
      if (!url) throw error;
      // Some older servers answer a method that they do not know with a 500.
      if (
        error instanceof SdkError &&
        error.code === SdkErrorCode.EraNegotiationFailed &&
        statusOf(error) >= 500
      )
        return this.#connect("usual", "legacy");
      if (type || !NOT_STREAMABLE.includes(statusOf(error))) throw error;
      return this.#connect("sse", "legacy").catch(() => Promise.reject(error));
    }
  }

  #connect(kind: "usual" | "sse", mode: "auto" | "legacy"): Promise<Session> {
    const probe = this.#server.command ? { timeoutMs: PROGRAM_PROBE_MS } : undefined;
    let transport: Transport;
    const attempt = async () => {
      if (this.#closed) throw new VictorError("service_failed", "The connection is closed.");
      transport = this.#transport(kind);
      const client = new Client(
        { name: "victor-edge", version: "1" },
        { versionNegotiation: { mode, probe } },
      );
      const session = { client, transport, calls: 0 };
      this.#sessions.add(session);
      try {
        await client.connect(transport);
        return session;
      } catch (error) {
        await this.#drop(session);
        throw error;
      }
    };
    return this.#signedIn(attempt, () => transport);
  }

  #transport(kind: "usual" | "sse"): Transport {
    const { command, args, env, cwd, url } = this.#server;
    if (command)
      return stdioTransport({ command, args, env, cwd }, (text) => {
        this.#log = (this.#log + text).slice(-10 * LOG_CHARS);
      });
    const Http = kind === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    return new Http(new URL(url as string), { fetch: this.#fetch, authProvider: this.#signIn });
  }

  /** Does `work`, and lets the user sign in if the server asks. Calls that wait together share one sign-in. */
  async #signedIn<Result>(work: () => Promise<Result>, transportOf: () => Transport): Promise<Result> {
    for (let signIns = 0; ; signIns++) {
      try {
        return await work();
      } catch (error) {
        const signIn = this.#signIn;
        if (!(error instanceof UnauthorizedError) || !signIn?.waitForRedirect || signIns === MAX_SIGN_INS)
          throw error;
        this.#signingIn ??= signIn
          .waitForRedirect()
          .then((query) => (transportOf() as StreamableHTTPClientTransport).finishAuth(query))
          .finally(() => {
            this.#signingIn = undefined;
          });
        await this.#signingIn;
      }
    }
  }

  #explain(error: unknown): string {
    const message = messageOf(error);
    if (statusOf(error) === 401 && !this.#signIn)
      return `${message}. Give it a valid token in "headers", or give it none and pass \`signIn\` to connectMcp().`;
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout && /timed out/.test(message))
      return `${message}, with no word of progress. The server may still finish it. Its "timeout" setting gives a call longer.`;
    return message;
  }

  /** Tells the server that the session is over, but does not wait long for one that is gone. */
  async #end(session: Session): Promise<void> {
    const cancel = after(GOODBYE_MS, () => this.#drop(session));
    if (session.transport instanceof StreamableHTTPClientTransport)
      await session.transport.terminateSession().catch(() => {});
    cancel();
    await this.#drop(session);
  }

  async #drop(session: Session): Promise<void> {
    if (this.#sessions.delete(session)) await session.client.close().catch(() => {});
  }
}

const statusOf = (error: unknown) => (error instanceof SdkHttpError ? error.status : 0);
