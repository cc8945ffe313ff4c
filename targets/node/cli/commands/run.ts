import { pictureAt } from "../attachments.js";
import { Conversation } from "../conversation.js";
import { withThreads } from "../data.js";
import { AGENT_FLAGS, type Command } from "../flags.js";
import { promptFrom } from "../stdin.js";
import { withLatestThread } from "../thread.js";

export const run: Command = {
  summary: "Do one task in this folder. Piped input follows the prompt",
  operands: ["[prompt...]"],
  flags: [...AGENT_FLAGS, "thread", "continue", "image", "plan"],
  async run(words, flags) {
    const pictures = await Promise.all(flags.image?.split("\n").map((path) => pictureAt(path)) ?? []);
    const prompt = await promptFrom(words);
    return withThreads(flags, "create", async (store) =>
      Conversation.use(store, await withLatestThread(store, flags), async (conversation) =>
        // Piped text is someone else's, so it names no file.
        conversation.send([prompt, ...(await conversation.attachments(words.join(" "), false)), ...pictures]),
      ),
    );
  },
};
