import { tool } from "./tool.js";

export const call = (name, args = {}) => ({ calls: [{ name, args }] });

/** A tool that counts its runs. */
export function counted({ execute = () => "ok", ...definition }) {
  const made = {
    ...tool({
      description: "A test tool",
      ...definition,
      execute(input, ctx) {
        made.runs++;
        return execute(input, ctx);
      },
    }),
    runs: 0,
  };
  return made;
}

/** The text of each tool result in a request or a thread's state. */
export const resultsIn = ({ messages }) =>
  messages.flatMap(({ role, parts }) => (role === "tool" ? parts.map(({ text }) => text) : []));

export async function collect(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

/** A promise with its `resolve` on it. */
export function gate() {
  let open;
  const promise = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(promise, { open });
}
