import { Conversation } from "../conversation.js";
import { withThreads } from "../data.js";
import { EXIT, report } from "../exit.js";
import { AGENT_FLAGS, type Command } from "../flags.js";
import { ask, keyboard } from "../keyboard.js";
import { carryOn } from "../signals.js";
import { stdinLines } from "../stdin.js";
import { canDraw, note } from "../terminal.js";
import { withLatestThread } from "../thread.js";

const LEAVE = /^\/?(exit|quit)$/i;

export const chat: Command = {
  summary: "Talk with the agent, one message after another",
  operands: [],
  flags: [...AGENT_FLAGS, "thread", "continue", "plan", "tui"],
  run: (_, given) =>
    withThreads(given, "create", async (store) => {
      const flags = await withLatestThread(store, given);
      if (flags.tui && !flags.json && process.stdin.isTTY && canDraw(process.stdout))
        return (await import("../tui/start.js")).runTui(store, flags);
      return Conversation.use(store, flags, async (conversation) => {
        const input = process.stdin.isTTY && keyboard();
        return input ? converse(conversation, input) : sendLines(conversation);
      });
    }),
};

async function converse(conversation: Conversation, input: NodeJS.ReadStream): Promise<void> {
  note("Ctrl-C stops a reply. Ctrl-D or /exit leaves.", "dim");
  const history: string[] = [];
  const typing = new AbortController();
  conversation.warm(typing.signal);
  while (carryOn()) {
    const message = await ask(input, "> ", history);
    typing.abort();
    if (message === undefined || LEAVE.test(message)) return;
    if (!message) continue;
    await conversation
      .attachments(message, true)
      .then((parts) => conversation.send([message, ...parts], "decline"))
      .catch(report);
  }
}

/** Each line is a message. Later ones would build on a turn that did not finish, so that ends the chat. */
async function sendLines(conversation: Conversation): Promise<number> {
  for await (const line of stdinLines()) {
    const message = line.trim();
    if (LEAVE.test(message)) break;
    const code = message ? await conversation.send(message) : EXIT.done;
    if (code !== EXIT.done) return code;
  }
  return EXIT.done;
}
