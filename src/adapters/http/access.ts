import type { Context } from "hono";
import { timingSafeEqual } from "hono/utils/buffer";
import { invalidArgument, VictorError } from "../../core/errors.js";
import { checkChoice, checkSpelling } from "../../core/options.js";
import type { Caller } from "../catalog.js";
import { isLoopback } from "../providers/http/endpoint.js";
import type { AccessOptions } from "./options.js";

const CALLER_FIELDS = ["owner", "staff", "name", "metadata", "context"];

/** A page can make its own name lead to this machine, and can post to any address. Its Host or Origin gives it away. */
export function checkSource(
  request: Request,
  { allowedHosts, allowedOrigins = [], token, auth }: AccessOptions,
): void {
  const url = new URL(request.url);
  const host = request.headers.get("host") ?? url.host;
  const named = URL.canParse(`http://${host}`) ? new URL(`http://${host}`) : undefined;
  const isKnown = allowedHosts
    ? allowedHosts.some((name) => name.toLowerCase() === named?.hostname)
    : !!(token || auth);
  if (!named || !(isKnown || isLoopback(named)))
    throw new VictorError(
      "forbidden",
      `This server does not answer to the Host "${host}". List it in allowedHosts, or set a token.`,
    );

  const origin = request.headers.get("origin");
  if (
    origin === null ||
    allowedOrigins.includes(origin) ||
    (URL.canParse(origin) && new URL(origin).host === host.toLowerCase())
  )
    return;
  throw new VictorError(
    "forbidden",
    `Pages of the Origin "${origin}" may not call this server. List it in allowedOrigins.`,
  );
}

export async function callerOf({ req, env }: Context, { token, auth }: AccessOptions): Promise<Caller> {
  const given = /^Bearer +(.+)$/i.exec(req.header("authorization") ?? "")?.[1] ?? "";
  if (token && !(await timingSafeEqual(token, given)))
    throw new VictorError("unauthorized", 'Send the token as "Authorization: Bearer TOKEN".');
  if (!auth) return {};
  const caller = await auth(req.raw, env as never);
  // It may have members of its own, such as roles for `authorize`.
  checkSpelling("What `auth` returned", Object.keys(caller || {}), CALLER_FIELDS);
  if (typeof caller?.owner !== "string" || !caller.owner)
    throw new VictorError("unauthorized", "The request is not signed in.");
  checkChoice("The `staff` that `auth` returns", caller.staff ?? undefined, [true, false]);
  if (typeof (caller.name ?? "") !== "string")
    throw invalidArgument("The `name` that `auth` returns must be text.");
  return caller;
}
