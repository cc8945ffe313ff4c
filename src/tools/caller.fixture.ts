import { Agent, memoryStore } from "../index.js";
import { scriptedModel } from "../testing/index.js";

/** Calls these tools through a real agent. Each call is a turn of one thread, unless it pauses. */
export function callerOf(tools, use = []) {
  const store = memoryStore();
  const start = async (name: string, args: object, thread: string | undefined) => {
    const model = scriptedModel([{ calls: [{ name, args }] }, "done"]);
    const agent = new Agent({ model, tools, store, use });
    const result = await agent.run("go", { thread });
    const shown = () => {
      const part = model.requests[1].messages.at(-1).parts[0];
      return (part.isError ? "error: " : "") + part.text;
    };
    return { agent, result, shown };
  };
  return {
    store,
    /** What the model is shown, after "error: " if the call failed. */
    call: async (name: string, args: object = {}): Promise<string> => (await start(name, args, "t")).shown(),
    preview: async (name: string, args: object) =>
      (await start(name, args, undefined)).result.interrupts[0]?.value.preview,
    /** Pauses on the call, does `meanwhile`, and approves it. */
    async approve(name: string, args: object, meanwhile = () => {}) {
      const { agent, result, shown } = await start(name, args, "t");
      await meanwhile();
      await agent.resume("t", { [result.interrupts[0].id]: { approved: true } });
      return shown();
    },
  };
}
