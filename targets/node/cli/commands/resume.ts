import { answersFrom } from "../approvals.js";
import { Conversation, LEASE_MS } from "../conversation.js";
import { withThreads } from "../data.js";
import { usageError } from "../exit.js";
import { AGENT_FLAGS, type Command } from "../flags.js";
import { note } from "../terminal.js";
import { readThread } from "../thread.js";

export const resume: Command = {
  summary: "Continue a thread that paused, stopped, failed or crashed",
  operands: ["<thread>"],
  flags: [...AGENT_FLAGS, "approve", "decline", "answer", "takeover", "plan"],
  run: ([thread = ""], flags) =>
    withThreads(flags, "existing", async (store) => {
      const { kind, status, interrupts } = await readThread(store, thread);
      if (kind !== "agent")
        throw usageError(
          `Thread "${thread}" is not a chat. Use victor workflow resume, or victor team resume.`,
        );
      if (status === "done")
        note("This thread has finished. Add to it with victor run --thread, or chat --thread.");
      if (status === "running" && !flags.takeover) {
        note(
          `Waiting for the thread: up to ${LEASE_MS / 1000} s if its process crashed. --takeover does not wait.`,
        );
      }
      const answers = interrupts.length ? answersFrom(flags, interrupts) : undefined;
      return Conversation.use(store, { ...flags, thread }, (conversation) => conversation.resume(answers));
    }),
};
