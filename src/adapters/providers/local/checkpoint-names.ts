import type { Records } from "../../../core/ports/store.js";

const NAMESPACE = "victor.checkpoints";
const KEY = "llamacpp";

/** Which conversation has which file, the most recently used first. */
type Table = readonly { conversation: string; file: string }[];

/**
 * llama.cpp cannot delete a checkpoint, so their number is bounded by writing to the same few names.
 * Two stores on one server may pick the same name, which costs a prefill and nothing else.
 */
export class CheckpointNames {
  constructor(private readonly count: number) {}

  async find(records: Records, conversation: string): Promise<string | undefined> {
    const table = (await records.get(NAMESPACE, KEY)) as Table | undefined;
    return table?.find((row) => row.conversation === conversation)?.file;
  }

  /** The conversation's own file, else an unused one, else that of the conversation that has waited longest. */
  async claim(records: Records, conversation: string): Promise<string | undefined> {
    const names = Array.from({ length: this.count }, (_, index) => `victor-${index}.bin`);
    const [first] = await records.update(NAMESPACE, KEY, (stored = []) => {
      const table = (stored as Table).filter(({ file }) => names.includes(file));
      const unused = names.filter((name) => !table.some(({ file }) => file === name));
      const file =
        table.find((row) => row.conversation === conversation)?.file ??
        unused[Math.floor(Math.random() * unused.length)] ??
        table.at(-1)?.file;
      return [{ conversation, file }, ...table.filter((row) => row.file !== file)];
    });
    return first?.file;
  }
}
