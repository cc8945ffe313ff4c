import { VictorError } from "../../core/errors.js";
import type { Files } from "../../core/ports/files.js";
import { type Change, type Content, writablePath } from "./change.js";
import { find } from "./find.js";
import { readBytes, readText } from "./text-file.js";

/** Changes that are planned and not yet made. Each step sees what the steps before have planned. */
export class Draft {
  readonly #changes = new Map<string, Change>();

  constructor(readonly files: Files) {}

  get changes(): Change[] {
    return [...this.#changes.values()].filter(({ before, after }) => before !== after);
  }

  /** A file's exact text. It must exist. */
  async text(path: string): Promise<string> {
    const planned = this.#changes.get(await this.files.resolve(path).catch(() => path));
    if (typeof planned?.after === "string") return planned.after;
    if (planned) throw new VictorError("file_not_found", `"${path}" is moved or deleted by an earlier step.`);
    const file = await find(this.files, path);
    const resolved = await writablePath(this.files, path);
    const before = await readText(this.files, file, true);
    this.#changes.set(resolved, { path: resolved, before, after: before, mode: file.mode });
    return before;
  }

  async edit(path: string, change: (text: string) => string): Promise<void> {
    await this.#set(path, change(await this.text(path)));
  }

  /** Refuses to replace a file that is there. */
  async create(path: string, content: Content, mode?: number): Promise<void> {
    const resolved = await writablePath(this.files, path);
    const planned = this.#changes.get(resolved);
    if (planned ? planned.after !== undefined : await this.files.stat(resolved))
      throw new VictorError("file_exists", `"${path}" exists already.`);
    this.#changes.set(resolved, { ...planned, path: resolved, after: content, mode });
  }

  /** Returns what the file held. */
  async remove(path: string): Promise<{ content: Content; mode?: number }> {
    const resolved = await writablePath(this.files, path);
    await this.#refuseLink(path);
    let planned = this.#changes.get(resolved);
    if (planned?.after === undefined) {
      const file = await find(this.files, path);
      const before = await readBytes(this.files, file);
      planned = { path: resolved, before, after: before, mode: file.mode };
    }
    this.#changes.set(resolved, { ...planned, after: undefined });
    return { content: planned.after as Content, mode: planned.mode };
  }

  async move(from: string, to: string): Promise<void> {
    const { content, mode } = await this.remove(from);
    await this.create(to, content, mode);
  }

  async #set(path: string, after: string): Promise<void> {
    const resolved = await this.files.resolve(path);
    this.#changes.set(resolved, { ...this.#changes.get(resolved), path: resolved, after });
  }

  /** Its resolved path is its target's, which is not what the model means. */
  async #refuseLink(path: string): Promise<void> {
    const slash = path.lastIndexOf("/");
    const siblings = await this.files.list(path.slice(0, Math.max(slash, 0)) || ".").catch(() => []);
    if (siblings.some(({ name, link }) => link && name === path.slice(slash + 1)))
      throw new VictorError("not_a_file", `"${path}" is a link, which this tool does not move or delete.`);
  }
}
