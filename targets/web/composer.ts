// Where a message is written. Its text is kept for the tab until the thread has it, so a reload loses nothing.
import type { InputPart } from "../../src/core/agent/input.js";
import { byId, focus, h } from "./dom.js";

/** In base64, this much still fits in a request. */
const MAX_BYTES = 7_000_000;

const isMedia = ({ type }: File) => /^(?:image\/(?!svg)|audio\/|application\/pdf)/.test(type);

/** A browser guesses a file's type from its name, and takes TypeScript for a video. */
const partOf = (file: File): InputPart =>
  isMedia(file) ? file : { type: "file", mediaType: "text/plain", name: file.name, data: file };

/** Why a file cannot be attached beside `others`, if it cannot. */
async function problemWith(file: File, others: File[]): Promise<string | undefined> {
  if (!file.size) return "is empty";
  if (others.reduce((sum, { size }) => sum + size, file.size) > MAX_BYTES)
    return "is too large. A message holds 7 MB";
  if (isMedia(file) || !/[\0\ufffd]/.test(await file.text())) return undefined;
  return "is not a picture, a sound, a PDF or a text in UTF-8. If it is a text, save it as UTF-8";
}

export class Composer {
  readonly input = byId<HTMLTextAreaElement>("input");
  #files: File[] = [];
  #key = "";

  /** `send` gives nothing if the thread cannot take a message now. */
  constructor(
    private readonly send: (input: InputPart[]) => Promise<unknown> | undefined,
    private readonly report: (problem: string) => void,
  ) {
    const [{ input }, form, picker] = [this, byId("composer"), byId<HTMLInputElement>("picker")];
    form.onsubmit = (event) => {
      event.preventDefault();
      void this.#submit();
    };
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      void this.#submit();
    };
    // Files cannot be kept as the text is.
    addEventListener("beforeunload", (event) => this.#files.length && event.preventDefault());
    input.oninput = () => this.keepDraft();
    input.onpaste = (event) => this.#take(event, event.clipboardData?.files);
    form.ondragover = (event) => event.preventDefault();
    form.ondrop = (event) => this.#take(event, event.dataTransfer?.files);
    byId("attach").onclick = () => picker.click();
    picker.onchange = (event) => {
      void this.#take(event, picker.files);
      picker.value = "";
    };
  }

  open(thread: string): void {
    this.#key = `draft:${thread}`;
    this.input.value = sessionStorage.getItem(this.#key) ?? "";
    this.#show([]);
    focus(this.input);
  }

  keepDraft(): void {
    if (this.input.value) sessionStorage.setItem(this.#key, this.input.value);
    else sessionStorage.removeItem(this.#key);
  }

  async #submit(): Promise<void> {
    const [text, files, key] = [this.input.value, this.#files, this.#key];
    if (!text.trim() && !files.length) return;
    const parts = files.map(partOf);
    const sent = this.send(text.trim() ? [...parts, text.trim()] : parts);
    if (!sent) return;
    this.input.value = this.input.value.slice(text.length);
    this.#show([]);
    this.input.focus();
    await sent.catch(() => {
      if (key !== this.#key) return;
      this.input.value = [text, this.input.value].filter(Boolean).join("\n");
      this.keepDraft();
      this.#show([...files, ...this.#files]);
    });
  }

  async #take(event: Event, files: FileList | null | undefined): Promise<void> {
    if (!files?.length) return;
    event.preventDefault();
    for (const file of Array.from(files)) {
      const problem = await problemWith(file, this.#files);
      if (problem) this.report(`"${file.name}" ${problem}.`);
      else this.#show([...this.#files, file]);
    }
  }

  #show(files: File[]): void {
    this.#files = files;
    const chips = files.map((file) => {
      const onclick = () => {
        this.#show(files.filter((other) => other !== file));
        this.input.focus();
      };
      return h(
        "button.file",
        { type: "button", ariaLabel: `Remove ${file.name}`, onclick },
        `${file.name} ×`,
      );
    });
    byId("files").replaceChildren(...chips);
  }
}
