// Uses each adapter that loads a library for its framing or signing. No request leaves the runtime.
import { heardFrom, lspMessage } from "../../src/adapters/lsp/server.fixture.js";
import { bedrock, replicate, vertex } from "../../src/adapters/providers/index.js";
import { Agent } from "../../src/index.js";

const textOf = async (model) => (await new Agent({ model }).run("Hi")).text;

export async function useLibraries({ frames, serviceAccount }) {
  let assertion;
  const google = async (url, { body }) => {
    if (!url.includes("oauth2"))
      return Response.json({
        candidates: [{ content: { parts: [{ text: "Vertex" }] }, finishReason: "STOP" }],
      });
    assertion = body.get("assertion");
    return Response.json({ access_token: "fresh" });
  };
  const aws = async () => new Response(Uint8Array.from(frames));
  const predictions = async (url) =>
    url.includes("stream.test")
      ? new Response("event: output\ndata: Replicate\n\nevent: done\ndata: {}\n\n")
      : Response.json({ id: "p", urls: { stream: "https://stream.test/" } });
  const texts = [
    await textOf(bedrock("m", { apiKey: "key", region: "eu-west-1", fetch: aws })),
    await textOf(vertex("gemini-3-flash", { serviceAccount, project: "p", location: "eu", fetch: google })),
    await textOf(replicate("owner/m", { apiKey: "key", fetch: predictions })),
    ...(await heardFrom([lspMessage({ method: "say", params: { text: "LSP" } })])),
  ];
  return { texts, assertion };
}

export default { fetch: async (request) => Response.json(await useLibraries(await request.json())) };
