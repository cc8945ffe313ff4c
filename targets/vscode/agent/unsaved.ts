// A file with unsaved changes is read from the editor and changed there. It stays unsaved until a program is run.
import { effectsOf, type Tool } from "../../../src/core/agent/tool.js";
import { VictorError } from "../../../src/core/errors.js";
import type { Files } from "../../../src/core/ports/files.js";
import { decodeText } from "../../../src/tools/files/encoding.js";
import { bytesOf } from "../../../src/tools/files/history.js";
import { textIfAny } from "../../../src/tools/files/text-file.js";
import type { UnsavedCalls } from "../protocol.js";

export const isCommand = (tool: Tool) => !!tool.needsApproval && effectsOf(tool).includes("exec");

export class UnsavedFiles {
  readonly files: Files;
  /** The editor's name for each unsaved file, by its path in the folder. */
  #names = Promise.resolve(new Map<string, string>());
  /** The version that was last read. A write to another would lose what was typed since. */
  readonly #versions = new Map<string, number>();

  constructor(
    private readonly disk: Files,
    private readonly editor: UnsavedCalls,
  ) {
    this.files = {
      ...disk,
      read: async (path) => (await this.#read(path)) ?? disk.read(path),
      stat: async (path) => {
        const [info, bytes] = [await disk.stat(path), await this.#read(path, false)];
        return info && bytes ? { ...info, size: bytes.length } : info;
      },
      write: async (path, data, options) => {
        const name = await this.#nameOf(path);
        if (!name) return disk.write(path, data, options);
        if (await editor.writeUnsaved(name, decodeText(bytesOf(data)), this.#versions.get(name) ?? -1))
          return;
        throw new VictorError("file_changed", `"${path}" has just changed in the editor. Read it again.`);
      },
      remove: async (path) => {
        const place = await disk.resolve(path);
        const unsaved = (await this.paths()).find((own) => `${own}/`.startsWith(`${place}/`));
        if (!unsaved) return disk.remove(path);
        throw new VictorError(
          "file_changed",
          `"${unsaved}" has unsaved changes. The user has to save it first.`,
        );
      },
    };
  }

  setFiles(names: readonly string[]): void {
    const placed = names.map((name) =>
      this.disk.resolve(name).then(
        (path) => [[path, name] as const],
        () => [], // outside the folder
      ),
    );
    this.#names = Promise.all(placed).then((pairs) => new Map(pairs.flat()));
  }

  async paths(): Promise<string[]> {
    return [...(await this.#names).keys()];
  }

  /**
   * A program reads the disk, and would test other code than the agent has seen. So once a command is allowed, the
   * files are saved, as before one of the editor's own tasks.
   */
  savingFirst(tool: Tool): Tool {
    if (!isCommand(tool)) return tool;
    const execute: Tool["execute"] = async (input, ctx) => {
      for (const [path, name] of await this.#names)
        if (!(await this.editor.save(name)))
          throw new VictorError("file_failed", `Nothing was run, since the editor could not save "${path}".`);
      return tool.execute(input, ctx);
    };
    return { ...tool, execute };
  }

  async #nameOf(path: string): Promise<string | undefined> {
    const names = await this.#names;
    const name = names.size ? names.get(await this.disk.resolve(path)) : undefined;
    return name && (await this.disk.stat(path)) ? name : undefined;
  }

  async #read(path: string, isKept = true): Promise<Uint8Array | undefined> {
    const name = await this.#nameOf(path);
    const unsaved = name && (await this.editor.readUnsaved(name));
    if (!unsaved) return undefined;
    const { text, bytes, version } = unsaved;
    if (isKept) this.#versions.set(name, version);
    // With the bytes that the editor would save, a change can still be undone once it is saved.
    return textIfAny(bytes) === text ? bytes : bytesOf(text);
  }
}
