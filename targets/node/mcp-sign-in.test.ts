import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { connected, says, sessionServer, URL_OF_SERVER } from "../../src/adapters/mcp/server.fixture.js";
import { mcpSignIn } from "./mcp-sign-in.js";

const ISSUER = "https://login.example";

/**
 * A server and its authorization server, which checks the redirect, PKCE and the resource, and rotates tokens:
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/authorization
 */
function guarded() {
  const home = mkdtempSync(join(tmpdir(), "victor-"));
  vi.stubEnv("VICTOR_HOME", home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  const state = { issued: 0, access: "", refresh: "", shown: [], redirects: [], keysAtIssuer: [] };
  const server = sessionServer(undefined, () => says(`You are ${state.access}`));

  function token(form) {
    const challenge = createHash("sha256")
      .update(form.get("code_verifier") ?? "")
      .digest("base64url");
    const isRight = form.has("code")
      ? challenge === state.shown.at(-1).get("code_challenge") &&
        state.redirects.includes(form.get("redirect_uri"))
      : form.get("refresh_token") === state.refresh;
    if (!isRight || form.get("resource") !== URL_OF_SERVER)
      return Response.json({ error: "invalid_grant" }, { status: 400 });
    state.access = `access-token-${++state.issued}`;
    state.refresh = `refresh-token-${state.issued}`;
    return Response.json({ token_type: "Bearer", access_token: state.access, refresh_token: state.refresh });
  }

  async function send(url, init) {
    const { origin, pathname } = new URL(url);
    if (origin === ISSUER && init.headers.has("x-api-key")) state.keysAtIssuer.push(pathname);
    if (pathname.includes("oauth-protected-resource"))
      return Response.json({ resource: URL_OF_SERVER, authorization_servers: [ISSUER] });
    if (pathname.includes("oauth-authorization-server"))
      return Response.json({
        issuer: ISSUER,
        authorization_endpoint: `${ISSUER}/authorize`,
        token_endpoint: `${ISSUER}/token`,
        registration_endpoint: `${ISSUER}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      });
    if (pathname === "/token") return token(new URLSearchParams(init.body));
    if (pathname === "/register") {
      state.redirects = JSON.parse(init.body).redirect_uris;
      return Response.json({ ...JSON.parse(init.body), client_id: "c1" });
    }
    const isSignedIn = init.headers.get("authorization") === `Bearer ${state.access}`;
    return isSignedIn
      ? server.fetch(url, init)
      : new Response(null, { status: 401, headers: { "www-authenticate": "Bearer" } });
  }

  async function connect(answer = "code=granted") {
    const signIn = mcpSignIn({
      async show({ searchParams }) {
        state.shown.push(searchParams);
        const back = `${searchParams.get("redirect_uri")}?${answer}&state=`;
        expect((await fetch(`${back}another`)).status).toBe(400);
        await fetch(back + searchParams.get("state"));
      },
    });
    return connected(send, { headers: { "x-api-key": "for-the-server" } }, { signIn });
  }
  return { state, connect, folder: join(home, "mcp-tokens") };
}

test("a user signs in once, and the tokens are kept private and renewed", async () => {
  const { state, connect, folder } = guarded();
  expect(await (await connect()).call("sea_act")).toBe("You are [hidden]");
  const modes = readdirSync(folder).map((file) => statSync(join(folder, file)).mode & 0o777);
  expect(modes).toEqual([0o600]);

  state.access = "expired";
  expect(await (await connect()).call("sea_act")).toBe("You are [hidden]");
  expect([state.shown.length, state.issued, state.keysAtIssuer]).toEqual([1, 2, []]);
});

test("calls that find the sign-in revoked share a new one", async () => {
  const { state, connect } = guarded();
  const { run } = await connect();
  Object.assign(state, { access: "revoked", refresh: "revoked" });
  expect(await Promise.all([run("sea_act"), run("sea_act")])).toEqual([
    "You are [hidden]",
    "You are [hidden]",
  ]);
  expect(state.shown).toHaveLength(2);
});

test("a sign-in that the user declines is a failure to connect", async () => {
  await expect(guarded().connect("error=access_denied")).rejects.toThrow(/did not connect.*access_denied/);
});
