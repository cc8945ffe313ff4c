import { Connection } from "./connection.js";

export function lspMessage(message) {
  const body = JSON.stringify(message);
  return `Content-Length: ${new TextEncoder().encode(body).length}\r\n\r\n${body}`;
}

/** The `text` of each notification that a connection hears from a server that writes these pieces and ends. */
export async function heardFrom(pieces) {
  const heard = [];
  const shell = {
    async run(_, { onOutput }) {
      for (const piece of pieces) onOutput(piece, "stdout");
      return { exitCode: 0, stderr: "" };
    },
  };
  const limits = { signal: new AbortController().signal, timeoutMs: 1000 };
  await new Connection(shell, ["server"], limits, (_, { text }) => heard.push(text)).close();
  return heard;
}
