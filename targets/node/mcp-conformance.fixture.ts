// The client that the conformance suite starts, with a server's address. It calls each tool once.
import { connectMcp } from "../../src/adapters/mcp/index.js";
import { mcpSignIn } from "./mcp-sign-in.js";

const { client_id: clientId, client_secret: clientSecret } = JSON.parse(
  process.env.MCP_CONFORMANCE_CONTEXT ?? "{}",
);
const { tools, close } = await connectMcp(
  { mcpServers: { suite: { url: process.argv.at(-1), oauth: { clientId, clientSecret } } } },
  // The suite's sign-in page redirects at once, so a request stands for the browser.
  { signIn: mcpSignIn({ show: (address) => fetch(address) }) },
);
const ctx = { signal: AbortSignal.timeout(10_000), isLocalOnly: () => false };
for (const { name, execute } of tools)
  await execute(name.endsWith("add_numbers") ? { a: 1, b: 2 } : {}, ctx).catch(console.error);
await close();
