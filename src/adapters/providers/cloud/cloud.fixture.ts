import { EventStreamCodec } from "@smithy/core/event-streams";
import * as providers from "../index.js";
import { generate, mockFetch, respond, TOOLS, user } from "../wire.fixture.js";

export const sse = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

const codec = new EventStreamCodec(String, Buffer.from);

/** A frame of AWS's event stream. */
export function frame(name, payload, kind = "event") {
  const headers = {
    ":message-type": { type: "string", value: kind },
    [`:${kind}-type`]: { type: "string", value: name },
  };
  return codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) });
}

export const frames = (...events) => Buffer.concat(events.map((event) => frame(...Object.entries(event)[0])));

const ACCOUNTS = {
  azure: { resource: "shop" },
  vertex: { project: "shop" },
  workersAi: { accountId: "shop" },
};

/** The least that a provider needs. */
export const optionsOf = (provider) => ({ apiKey: "secret-key", ...ACCOUNTS[provider] });

/** The request that a provider sends. It is refused, so no reply has to be made up. */
export async function requestOf(provider, id, request, options = {}) {
  const fetch = mockFetch(() => respond(["No"], 400));
  const failure = await generate(
    providers[provider](id, { ...optionsOf(provider), fetch, ...options }),
    request,
  ).catch((error) => error);
  if (!fetch.requests.length) throw failure;
  return fetch.requests.findLast(({ body }) => body);
}

/** A request with every kind of part, in a thread that began with another provider. */
export const RICH = {
  system: "Be brief.",
  tools: TOOLS.map((spec) => ({ ...spec, description: "A tool" })),
  messages: [
    {
      role: "user",
      parts: [
        ...user("Look").parts,
        { type: "image", mediaType: "image/png", data: "AAAA" },
        { type: "file", mediaType: "application/pdf", name: "a.pdf", data: "AAAA" },
      ],
    },
    {
      role: "assistant",
      parts: [
        { type: "thinking", text: "Hm.", providerData: { other: { model: "m", signature: "foreign" } } },
        { type: "text", text: "Looking." },
        { type: "tool_call", id: "functions.read_file:0", name: "read_file", arguments: '{"path": "a"}' },
      ],
    },
    {
      role: "tool",
      parts: [
        { type: "tool_result", id: "functions.read_file:0", name: "read_file", text: "Gone", isError: true },
      ],
    },
    user("And now?"),
  ],
  output: { type: "object", properties: { n: { type: "integer", minimum: 1 } }, required: ["n"] },
  temperature: 0.5,
  maxOutputTokens: 9000,
  thinking: "low",
};
