// OAuth for MCP servers on a user's own machine. The SDK speaks the protocol. This keeps the tokens, and takes
// the browser's redirect on a loopback port: https://www.rfc-editor.org/rfc/rfc8252#section-7.3
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import type {
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import type { ConnectOptions } from "../../src/adapters/mcp/connect.js";
import type { MaybePromise } from "../../src/core/async.js";
import { VictorError } from "../../src/core/errors.js";
import { checkOptions } from "../../src/core/options.js";
import { after } from "../../src/core/time.js";
import { victorHome } from "./home.js";

const WAIT_MS = 5 * 60_000;
const HOST = "127.0.0.1";

/** Says how `mcpSignIn()` sends the user to a server's sign-in page. */
export interface McpSignInOptions {
  /** Gives the user the address to open. The default prints it, and fails where there is no terminal. */
  show?(address: URL, server: string): MaybePromise<unknown>;
}

interface Kept {
  /** The registration names it, and many servers take no other. */
  port?: number;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

/**
 * Lets the user sign in to MCP servers with OAuth, in their browser. Pass the result as the `signIn` option
 * of `connectMcp`. Tokens are kept in ~/.victor/mcp-tokens, for this user alone.
 */
export function mcpSignIn(options: McpSignInOptions = {}): NonNullable<ConnectOptions["signIn"]> {
  checkOptions("mcpSignIn()", options, ["show"]);
  const { show = print } = options;
  return async ({ name, url, oauth = {} }) => {
    const { clientId, clientSecret, callbackPort } = oauth;
    const file = join(victorHome(), "mcp-tokens", `${sha256(`${url} ${clientId ?? ""}`, "hex")}.json`);
    const port = callbackPort ?? read(file).port ?? (await freePort());
    const redirectUrl = `http://${HOST}:${port}/callback`;
    // Calls that are refused together each start a sign-in, and only one of those is shown.
    const verifiers = new Map<string | null, string>();
    let [latest, shown]: (URL | undefined)[] = [];
    let discovery: OAuthDiscoveryState | undefined;

    return {
      redirectUrl,
      clientMetadata: {
        client_name: "victor-edge",
        redirect_uris: [redirectUrl],
        grant_types: ["authorization_code", "refresh_token"],
        response_types: ["code"],
        token_endpoint_auth_method: clientSecret ? undefined : "none",
      },
      // The SDK's warnings quote the authorization server's replies, which may hold a token.
      sdkLogger: {},
      state: () => randomUUID(),
      clientInformation: () =>
        clientId
          ? { ...read(file).client, client_id: clientId, client_secret: clientSecret }
          : read(file).client,
      saveClientInformation: (client) => update(file, { client, port }),
      tokens: () => read(file).tokens,
      saveTokens: (tokens) => update(file, { tokens }),
      discoveryState: () => discovery,
      saveDiscoveryState(state) {
        discovery = state;
      },
      invalidateCredentials(scope) {
        if (scope === "all" || scope === "client") update(file, { client: undefined });
        if (scope === "all" || scope === "tokens") update(file, { tokens: undefined });
        if (scope === "all" || scope === "discovery") discovery = undefined;
      },
      saveCodeVerifier: (verifier) => void verifiers.set(sha256(verifier, "base64url"), verifier),
      codeVerifier: () => verifiers.get(shown?.searchParams.get("code_challenge") ?? null) ?? "",
      redirectToAuthorization(address) {
        latest = address;
      },
      async waitForRedirect() {
        const address = latest;
        if (!address || !/^https?:$/.test(address.protocol))
          throw failure("It gave no web address to sign in at.");
        shown = address;
        const listener = await listen(port).catch(() => {
          if (!callbackPort) update(file, { port: undefined, client: undefined, tokens: undefined });
          throw failure(`The sign-in needs port ${port}, which is in use. Try again.`);
        });
        return redirectTo(listener, address.searchParams.get("state"), () => show(address, name));
      },
    };
  };
}

const failure = (message: string) => new VictorError("unauthorized", message);
const sha256 = (text: string, form: "hex" | "base64url") => createHash("sha256").update(text).digest(form);

function print(address: URL, server: string): void {
  if (!process.stderr.isTTY) throw failure("It asks you to sign in. Run this once in a terminal.");
  console.error(`To sign in to the MCP server "${server}", open ${address}`);
}

async function listen(port: number): Promise<Server> {
  const listener = createServer().listen(port, HOST);
  await once(listener, "listening");
  return listener;
}

async function freePort(): Promise<number> {
  const listener = await listen(0);
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}

/** The query of the first request that has our `state`. Any page can send the browser here, so others are refused. */
async function redirectTo(listener: Server, state: string | null, show: () => unknown) {
  let cancel = () => {};
  try {
    return await new Promise<URLSearchParams>((resolve, reject) => {
      cancel = after(WAIT_MS, () => reject(failure(`Nobody signed in within ${WAIT_MS / 60_000} minutes.`)));
      listener.on("request", ({ url = "" }, response) => {
        const query = new URLSearchParams(url.replace(/^[^?]*/, ""));
        const isOurs = query.get("state") === state;
        response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain", connection: "close" });
        response.end(
          isOurs ? "You can close this page." : "This is not the sign-in that was started.",
          () => {
            if (isOurs) resolve(query);
          },
        );
      });
      Promise.resolve().then(show).catch(reject);
    });
  } finally {
    cancel();
    listener.close().closeAllConnections();
  }
}

/** It is read each time, since another process may have renewed the tokens. A damaged file costs a new sign-in. */
function read(file: string): Kept {
  try {
    return JSON.parse(readFileSync(file, "utf8")) ?? {};
  } catch {
    return {};
  }
}

function update(file: string, change: Kept): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${randomUUID()}`;
  writeFileSync(draft, JSON.stringify({ ...read(file), ...change }), { mode: 0o600 });
  renameSync(draft, file);
}
