// Where a message is written. Its text is kept for the tab until the thread has it, so a reload loses nothing.
import type { InputPart } from "../../src/core/agent/input.js";
import { byId, h } from "./dom.js";

/** A browser guesses a file's type from its name, and takes TypeScript for a video. */
async function partOf(file: File): Promise<InputPart> {
  if (/^(?:image\/(?!svg)|audio\/|application\/pdf)/.test(file.type)) return file;
  const isText = !new Uint8Array(await file.slice(0, 4096).arrayBuffer()).includes(0);
  return isText ? { type: "file", mediaType: "text/plain", name: file.name, data: file } : file;
}

export class Composer {
  readonly input = byId<HTMLTextAreaElement>("input");
  #files: File[] = [];
  #key = "";
  #isSending = false;

  /** `send` gives nothing if the thread cannot take a message now. */
  constructor(private readonly send: (input: InputPart[]) => Promise<unknown> | undefined) {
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
    input.oninput = () => this.keepDraft();
    input.onpaste = (event) => this.#take(event, event.clipboardData?.files);
    form.ondragover = (event) => event.preventDefault();
    form.ondrop = (event) => this.#take(event, event.dataTransfer?.files);
    byId("attach").onclick = () => picker.click();
    picker.onchange = (event) => {
      this.#take(event, picker.files);
      picker.value = "";
    };
  }

  open(thread: string): void {
    this.#key = `draft:${thread}`;
    this.input.value = sessionStorage.getItem(this.#key) ?? "";
    this.#show([]);
    this.input.focus();
  }

  keepDraft(): void {
    if (this.input.value) sessionStorage.setItem(this.#key, this.input.value);
    else sessionStorage.removeItem(this.#key);
  }

  async #submit(): Promise<void> {
    const [text, files, key] = [this.input.value, this.#files, this.#key];
    if ((!text.trim() && !files.length) || this.#isSending) return;
    this.#isSending = true;
    const parts = await Promise.all(files.map(partOf)).finally(() => {
      this.#isSending = false;
    });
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

  #take(event: Event, files: FileList | null | undefined): void {
    if (!files?.length) return;
    event.preventDefault();
    this.#show([...this.#files, ...Array.from(files)]);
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
