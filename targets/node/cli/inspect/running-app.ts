// The inspector on an app that runs elsewhere. The page is ours, and its requests go on with the app's token.
import type { Hono } from "hono";
import type { ServerEnv } from "../../../../src/adapters/http/options.js";
import { GUARDED_PATHS, PAGE_PATH, pageResponse } from "../../../../src/adapters/inspector/mount.js";
import { messageOf, VictorError } from "../../../../src/core/errors.js";
import { usageError } from "../exit.js";
import { oneLine } from "../terminal.js";

/** Returns the app's address, once it is known to have the inspector. */
export async function passOn(
  app: Hono<ServerEnv>,
  given: string,
  token?: string,
  headers: Record<string, string> = {},
): Promise<string> {
  if (!URL.canParse(given)) throw usageError(`"${given}" is no address.`);
  const url = new URL(given);
  const base = url.origin + url.pathname.replace(/(?:\/inspect)?\/*$/, "");
  const bearer = token ?? /^#token=(.+)$/.exec(url.hash)?.[1];
  const send = (path: string, init: RequestInit = {}) =>
    fetch(base + path, {
      ...init,
      redirect: "manual",
      headers: { ...init.headers, ...(bearer && { authorization: `Bearer ${bearer}` }), ...headers },
    }).catch((error) => {
      throw new VictorError("unreachable", `${base} cannot be reached: ${messageOf(error.cause ?? error)}`);
    });

  const response = await send(`${PAGE_PATH}/threads?limit=1`);
  const { threads, error } = (await response.json().catch(() => undefined)) ?? {};
  if (response.status === 401 || response.status === 403)
    throw usageError(
      `${base} refused: ${oneLine(error?.message ?? response.statusText, 300)} Sign in as staff, with --token or --header.`,
    );
  if (!Array.isArray(threads))
    throw usageError(
      `${base} has no inspector (status ${response.status}). Give its createApp() the option inspect: inspector(), of "victor-edge/inspector".`,
    );

  app.get(PAGE_PATH, pageResponse);
  app.on(["GET", "POST", "PATCH", "DELETE"], GUARDED_PATHS, async ({ req }) => {
    const { pathname, search } = new URL(req.url);
    const answer = await send(pathname + search, {
      method: req.method,
      headers: { accept: req.header("accept") ?? "*/*", "content-type": "application/json" },
      body: req.method === "GET" ? undefined : await req.text(),
      signal: req.raw.signal,
    });
    // The page would ask for this command's token, which is not the one that has failed.
    if (answer.status === 401)
      throw new VictorError(
        "forbidden",
        `${base} no longer takes the token. Start victor inspect with a new one.`,
      );
    const kept = {
      "content-type": answer.headers.get("content-type") ?? "text/plain",
      "content-security-policy": "sandbox",
    };
    return new Response(answer.body, { status: answer.status, headers: kept });
  });
  return base;
}
