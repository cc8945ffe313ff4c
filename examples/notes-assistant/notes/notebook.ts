import type { Files, VictorError } from "victor-edge";
import { isSame, type Note, newNote } from "./note.ts";
import { watched } from "./watched.ts";

/** An edit that is not in the store yet. `bases` are the versions that it may replace. */
export interface Draft {
  note: Note;
  bases: string[];
}

/** What a notebook needs of its tab. */
export interface Tab {
  /** Runs `work` while no other tab, and no sync, reads or writes the notes. */
  lock<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Called at each keystroke, to put the drafts where they outlive the tab, and to have them saved soon. */
  keep(drafts: Draft[]): void;
  /** Called when these notes, or any, were written or removed. */
  announce(ids?: string[]): void;
}

export interface NotebookState {
  /** With their drafts, the latest first. */
  notes: Note[];
  /** The note in the editor. A new one is not among `notes` until something is typed. */
  open?: Note;
  isSaved: boolean;
  /** Why the last save failed. */
  error?: Error;
}

const ENDING = ".json";

/** The notes, as one file each. A save never replaces a version that this tab has not seen. */
export class Notebook {
  readonly state = watched<NotebookState>({ notes: [], isSaved: true });
  #stored = new Map<string, Note>();
  #drafts: Draft[] = [];
  #openId?: string;
  #error?: Error;

  constructor(
    private readonly files: Files,
    private readonly tab: Tab,
  ) {}

  /** Puts a note in the editor. An id that no note has begins a new one. */
  open(id?: string): void {
    this.#openId = id;
    this.#show();
  }

  edit(id: string, changes: Partial<Note>): void {
    const draft = this.#draftOf(id);
    const old = draft?.note ?? this.#stored.get(id) ?? newNote(id);
    const note = { ...old, updatedAt: Date.now(), ...changes, version: crypto.randomUUID() };
    if (draft) draft.note = note;
    else this.#drafts.push({ note, bases: [old.version] });
    this.tab.keep(this.#drafts);
    this.#show();
  }

  /** Takes over the drafts of a tab that was closed before it had saved them. */
  adopt(drafts: Draft[]): void {
    this.#drafts.unshift(...drafts);
    this.tab.keep(this.#drafts);
    this.#show();
  }

  /** Stores the drafts. If that fails they stay, and the state has the error. */
  save(): Promise<void> {
    return this.#locked(async () => {
      try {
        for (const draft of [...this.#drafts]) await this.#saveDraft(draft);
        this.#error = undefined;
      } catch (error) {
        this.#error = error as Error;
      }
      this.tab.keep(this.#drafts);
    });
  }

  /** Reads some notes again, or all of them, after another tab or a sync wrote to the store. */
  load(ids?: string[]): Promise<void> {
    return this.#locked(() => this.#load(ids));
  }

  /** Stores finished notes, but for those whose id is taken. */
  add(notes: Note[]): Promise<void> {
    return this.#locked(async () => {
      for (const note of notes) if (!(await this.#read(note.id))) await this.#write(note);
      this.tab.announce(notes.map(({ id }) => id));
    });
  }

  /** Removes these notes for good, unless they have left the trash meanwhile. */
  async erase(ids: string[]): Promise<void> {
    await this.save();
    await this.#locked(async () => {
      for (const id of ids) {
        const note = await this.#read(id);
        if (!note?.isTrashed) continue;
        await this.#removeTwins(note);
        await this.files.remove(id + ENDING);
      }
      await this.#load();
      this.tab.announce();
    });
  }

  async #saveDraft(draft: Draft): Promise<void> {
    const { note, bases } = draft;
    bases.push(note.version); // What is typed during the write follows from this version.
    let { id } = note;
    const theirs = await this.#read(id);
    if (theirs && !bases.includes(theirs.version) && !isSame(theirs, note)) {
      // Their version stays. Ours goes where a sync has moved its base, or else into a new file.
      await this.#load();
      this.#show();
      id = this.#withVersion(bases)?.id ?? crypto.randomUUID();
    }
    await this.#write({ ...note, id });
    const twins = theirs && id === note.id ? await this.#removeTwins(theirs) : [];

    if (this.#openId === note.id && this.#draftOf(note.id) === draft) this.#openId = id;
    Object.assign(draft, { note: { ...draft.note, id }, bases: [note.version] });
    if (draft.note.version === note.version) this.#drafts = this.#drafts.filter((other) => other !== draft);
    this.#show();
    this.tab.announce([id, ...twins]);
  }

  async #load(ids?: string[]): Promise<void> {
    const notes = new Map(ids ? this.#stored : []);
    const wanted = ids ?? (await this.files.list(".")).map(({ name }) => name.slice(0, -ENDING.length));
    for (const [index, note] of (await Promise.all(wanted.map((id) => this.#read(id)))).entries()) {
      if (note) notes.set(note.id, note);
      else notes.delete(wanted[index] as string);
    }

    const shown = this.#stored.get(this.#openId ?? "");
    const now = notes.get(this.#openId ?? "");
    this.#stored = notes;
    // If a sync moved the open version to another file, the editor stays with it.
    if (shown && !this.#draftOf(shown.id) && !(now && isSame(now, shown)))
      this.#openId = (this.#withVersion([shown.version]) ?? now ?? notes.get(shown.origin))?.id;
  }

  /** Removes the other files that hold just this version, once the version is outdated. */
  async #removeTwins(note: Note): Promise<string[]> {
    const twins = [...this.#stored.values()].filter((other) => other.id !== note.id && isSame(other, note));
    for (const { id } of twins) {
      const twin = await this.#read(id);
      if (!twin || !isSame(twin, note)) continue;
      await this.files.remove(id + ENDING);
      this.#stored.delete(id);
    }
    return twins.map(({ id }) => id);
  }

  async #read(id: string): Promise<Note | undefined> {
    try {
      return { ...JSON.parse(new TextDecoder().decode(await this.files.read(id + ENDING))), id };
    } catch (error) {
      if ((error as VictorError).code !== "file_not_found") throw error;
    }
  }

  async #write(note: Note): Promise<void> {
    const { id, ...content } = note;
    await this.files.write(id + ENDING, JSON.stringify(content));
    this.#stored.set(id, note);
  }

  #draftOf = (id: string) => this.#drafts.findLast(({ note }) => note.id === id);
  #withVersion = (versions: string[]) =>
    [...this.#stored.values()].find(({ version }) => versions.includes(version));
  #locked = (work: () => Promise<void>) => this.tab.lock(() => work().finally(() => this.#show()));

  #show(): void {
    const notes = new Map(this.#stored);
    // Two devices that made the same change, such as one import, have twins and no conflict.
    const firsts = new Map<string, Note[]>();
    const rank = (note: Note) => Number(note.id !== this.#openId) * 2 + Number(note.id !== note.origin);
    for (const note of [...notes.values()].sort((a, b) => rank(a) - rank(b))) {
      const others = firsts.get(note.origin) ?? [];
      if (others.some((other) => isSame(other, note))) notes.delete(note.id);
      else firsts.set(note.origin, [...others, note]);
    }
    for (const { note } of this.#drafts) notes.set(note.id, note);
    this.state.set({
      notes: [...notes.values()].sort((a, b) => b.updatedAt - a.updatedAt),
      open: this.#openId ? (notes.get(this.#openId) ?? newNote(this.#openId)) : undefined,
      isSaved: !this.#drafts.length,
      error: this.#error,
    });
  }
}
