import wrapAnsi from "wrap-ansi";

/** What stays at the bottom. The cursor goes after `beforeCursor`. */
export interface Footer {
  above: string;
  beforeCursor: string;
  afterCursor: string;
  status: string;
}

/** Prints into the terminal's own scrollback, above a footer that it redraws. All text must be printable already. */
export class Screen {
  /** How many rows of the footer are above the cursor. */
  #rowsAbove = 0;
  #isDue = false;
  #printed = "";

  constructor(
    private readonly output: NodeJS.WriteStream,
    private readonly footer: () => Footer,
  ) {}

  print(text: string): void {
    this.#printed += `${this.#wrapped(text, true).join("\n")}\n`;
    this.refresh();
  }

  /** Many changes in one moment are drawn once. */
  refresh(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    setTimeout(() => this.#isDue && this.#draw(), 16);
  }

  close(): void {
    this.output.write(this.#erased());
  }

  #draw(): void {
    const { above, beforeCursor, afterCursor, status } = this.footer();
    // A terminal cannot redraw what has scrolled out of it.
    const room = Math.max((this.output.rows || 24) - 3, 2);
    const typed = this.#wrapped(`${beforeCursor} `, false);
    const first = Math.max(typed.length - room, 0);
    const input = this.#wrapped(`${beforeCursor}${afterCursor} `, false).slice(first, first + room);
    const visible = above.split("\n").slice(-room).join("\n");
    const pending =
      above && input.length < room ? this.#wrapped(visible, true).slice(input.length - room) : [];
    const rows = [...pending, "", ...input, this.#wrapped(status, false)[0]];

    const start = this.#erased();
    this.#rowsAbove = pending.length + typed.length - first;
    // Writing the cursor's row again leaves the cursor in place, however wide its characters are.
    const toCursor = `\x1b[${rows.length - 1 - this.#rowsAbove}A\r${typed.at(-1)?.slice(0, -1)}`;
    this.output.write(`\x1b[?25l${start}${rows.join("\n")}${toCursor}\x1b[?25h`);
  }

  /** Takes the footer away, and prints what waited for that. */
  #erased(): string {
    const text = `${this.#rowsAbove ? `\x1b[${this.#rowsAbove}A` : ""}\r\x1b[J${this.#printed}`;
    [this.#rowsAbove, this.#printed, this.#isDue] = [0, "", false];
    return text;
  }

  #wrapped(text: string, wordWrap: boolean): string[] {
    const rows = wrapAnsi(text.replaceAll("\t", "  "), (this.output.columns || 80) - 1, {
      hard: true,
      trim: false,
      wordWrap,
    });
    return rows.split("\n");
  }
}
