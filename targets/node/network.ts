// `#network` on Node and Deno.
import { lookup } from "node:dns/promises";
import http from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { Readable } from "node:stream";

const WITHOUT_BODY = [204, 205, 304];

export const lookUp: ((host: string) => Promise<readonly string[]>) | undefined = async (host) =>
  (await lookup(host, { all: true })).map(({ address }) => address);

/** A `lookup` for a socket that knows only these. A second look-up could be given another answer than the checked one. */
export function pinnedTo(addresses: readonly string[]): LookupFunction {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_, { all }, answer) =>
    all ? answer(null, found) : answer(null, addresses[0] ?? "", found[0]?.family);
}

/** As `fetch`, from one of `addresses`. It follows no redirect, and takes only text as a body. */
export function fetchAt(addresses: readonly string[], url: URL, init: RequestInit): Promise<Response> {
  const { method, body, signal } = init;
  const headers: Record<string, string> = {};
  new Headers(init.headers).forEach((value, name) => {
    headers[name] = value;
  });
  const options = { method, headers, signal: signal ?? undefined, lookup: pinnedTo(addresses), agent: false };
  return new Promise<http.IncomingMessage>((resolve, reject) => {
    (url.protocol === "https:" ? https : http).request(url, options, resolve).on("error", reject).end(body);
  }).then((reply) => {
    const status = reply.statusCode as number;
    const stream = WITHOUT_BODY.includes(status)
      ? void reply.resume()
      : (Readable.toWeb(reply) as ReadableStream);
    return new Response(stream, {
      status,
      headers: Object.entries(reply.headers).map(([name, value]): [string, string] => [name, `${value}`]),
    });
  });
}
