import ipaddr from "ipaddr.js";
import { lookUp } from "#network";
import { invalidArgument, messageOf, VictorError } from "../../core/errors.js";
import type { ToolOptions } from "../options.js";

export interface WebOptions extends ToolOptions {
  /** Hosts that may be reached although they are private, such as "localhost:3000", "wiki.corp" or "10.0.0.0/8". */
  allowPrivate?: readonly string[];
  /** The default connects to the very address that was checked. With your own, the name is looked up again. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Gives a name's addresses. The default is the system's resolver, which a Worker and a browser lack. */
  resolve?: (host: string) => Promise<readonly string[]>;
}

const PRIVATE_NAME = /^[^.]*$|\.(?:localhost|local|internal|lan|home\.arpa)$/;

export function webUrl(text: string, base?: URL): URL {
  const whole = base || /^[a-z][\w+-]*:(?!\d)/i.test(text.trim()) ? text : `https://${text.trim()}`;
  const url = URL.canParse(whole, base) ? new URL(whole, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw invalidArgument(`"${text}" is not an http or https URL.`);
  if (url.username || url.password) throw invalidArgument("A URL must not hold a user name or password.");
  return url;
}

/** The addresses to connect to, or none where names cannot be looked up. It throws if one is not public. */
export async function checkedAddresses(url: URL, options: WebOptions): Promise<readonly string[]> {
  const { allowPrivate = [], resolve = lookUp } = options;
  const host = url.hostname.replace(/^\[|\]$|\.$/g, "");
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const isListed = allowPrivate.some((entry) =>
    [host, url.hostname, `${url.hostname}:${port}`].includes(entry.toLowerCase()),
  );
  const ranges = allowPrivate
    .filter((entry) => ipaddr.isValidCIDR(entry))
    .map((entry) => ipaddr.parseCIDR(entry));

  const addresses = ipaddr.isValid(host)
    ? [host]
    : await resolve?.(host).catch((cause) => {
        throw new VictorError("fetch_failed", `${host} was not found: ${messageOf(cause)}`, { cause });
      });
  const mayReach = (text: string) => {
    const address = ipaddr.parse(text);
    const isInRange = ranges.some((range) => range[0].kind() === address.kind() && address.match(range));
    // Outside 2000::/3, IPv6 has old spellings of IPv4 addresses, and nothing public.
    return (
      isInRange ||
      (address.range() === "unicast" &&
        (address.kind() === "ipv4" || address.match(ipaddr.parseCIDR("2000::/3"))))
    );
  };
  if (isListed || (addresses?.length ? addresses.every(mayReach) : !PRIVATE_NAME.test(host)))
    return addresses ?? [];
  throw new VictorError(
    "private_address",
    `${url.host} is on a private network, which this tool may not reach.`,
  );
}
