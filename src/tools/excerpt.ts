/** A part of `text` that splits no surrogate pair, since some servers refuse half of one. */
export function cut(text: string, from: number, to?: number): string {
  return text.slice(from, to).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
}

/** `text`, or its start and an ellipsis. */
export function shorten(text: string, maxChars: number): string {
  return text.length > maxChars ? `${cut(text, 0, maxChars)}…` : text;
}

/** Keeps the start and the end of a stream of any length, in bounded memory. */
export class Excerpt {
  readonly #half: number;
  #head = "";
  #tail = "";
  #length = 0;

  constructor(maxChars: number) {
    this.#half = Math.ceil(maxChars / 2);
  }

  add(text: string): void {
    const room = this.#half - this.#head.length;
    this.#length += text.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length > 2 * this.#half) this.#tail = this.#tail.slice(-this.#half);
  }

  get isCut(): boolean {
    return this.#length > 2 * this.#half;
  }

  toString(): string {
    if (!this.isCut) return this.#head + this.#tail;
    const [head, tail] = [cut(this.#head, 0), cut(this.#tail, -this.#half)];
    return `${head}\n[${this.#length - head.length - tail.length} characters left out]\n${tail}`;
  }
}
