import { VictorError } from "../../core/errors.js";
import { getOrCreate } from "../../core/get-or-create.js";
import type { Files } from "../../core/ports/files.js";
import { type Change, type Content, writablePath } from "./change.js";
import type { DecodedText } from "./encoding.js";
import { find } from "./find.js";
import { bytesOf } from "./history.js";
import { decoded, readBytes, savedLike } from "./text-file.js";

/** Changes that are planned and not yet made. Each step sees what the steps before have planned. */
export class Draft {
  readonly #changes = new Map<string, Change>();
  /** Each edited file as it was first read, so that no step can change how a later one saves it. */
  readonly #originals = new Map<string, DecodedText>();

  constructor(
    readonly files: Files,
    private readonly notes?: Set<string>,
  ) {}

  get changes(): Change[] {
    return [...this.#changes.values()].filter(({ before, after }) => before !== after);
  }

  /** A file's text, with its own line endings and without its byte-order mark. It must exist. */
  async text(path: string): Promise<string> {
    return (await this.#open(path)).now.text;
  }

  /** The file keeps its encoding and its mark. */
  async edit(path: string, change: (text: string) => string): Promise<void> {
    const { planned, now } = await this.#open(path);
    const text = change(now.text);
    if (text === now.text) return;
    const original = getOrCreate(this.#originals, planned.path, () => now);
    this.#changes.set(planned.path, { ...planned, after: savedLike(original, text, path) });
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
    this.#originals.delete(resolved);
    return { content: planned.after as Content, mode: planned.mode };
  }

  async move(from: string, to: string): Promise<void> {
    const { content, mode } = await this.remove(from);
    await this.create(to, content, mode);
  }

  async #open(path: string): Promise<{ planned: Change; now: DecodedText }> {
    let planned = this.#changes.get(await this.files.resolve(path).catch(() => path));
    if (!planned) {
      const file = await find(this.files, path);
      const resolved = await writablePath(this.files, path);
      const before = await readBytes(this.files, file);
      planned = { path: resolved, before, after: before, mode: file.mode };
      this.#changes.set(resolved, planned);
    }
    if (planned.after === undefined)
      throw new VictorError("file_not_found", `"${path}" is moved or deleted by an earlier step.`);
    return { planned, now: decoded(bytesOf(planned.after), planned.path, this.notes) };
  }

  /** Its resolved path is its target's, which is not what the model means. */
  async #refuseLink(path: string): Promise<void> {
    const slash = path.lastIndexOf("/");
    const siblings = await this.files.list(path.slice(0, Math.max(slash, 0)) || ".").catch(() => []);
    if (siblings.some(({ name, link }) => link && name === path.slice(slash + 1)))
      throw new VictorError("not_a_file", `"${path}" is a link, which this tool does not move or delete.`);
  }
}
