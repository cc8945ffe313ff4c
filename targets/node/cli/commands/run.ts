import { Conversation } from "../conversation.js";
import { withThreads } from "../data.js";
import { AGENT_FLAGS, type Command } from "../flags.js";
import { promptFrom } from "../stdin.js";

export const run: Command = {
  summary: "Do one task in this folder. Piped input follows the prompt",
  operands: ["[prompt...]"],
  flags: [...AGENT_FLAGS, "thread"],
  async run(words, flags) {
    const prompt = await promptFrom(words);
    return withThreads(flags, "create", (store) =>
      Conversation.use(store, flags, (conversation) => conversation.send(prompt)),
    );
  },
};
