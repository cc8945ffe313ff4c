// Cuts input that is too long for one request into parts, so that a model can be shown all of it.
import type { Model, RunContext } from "../../index.js";

const UNKNOWN_WINDOW = 8192;
/** A token has at least one byte, so even a part of digits leaves a quarter of the window. Prose leaves far more. */
const BYTES_PER_WINDOW_TOKEN = 0.75;
const LEAST_BYTES = 600;
/** Models overlook more as a prompt grows, whatever their window. */
const MOST_BYTES = 48_000;
/** Where a part may end, the best first: after a paragraph, a line, a sentence, a word. */
const BREAKS = [/^.*\n\r?\n/s, /^.*\n/s, /^.*(?:[.!?]\s|[。！？])/s, /^.*\s/s];

export const bytesIn = (text: string) => new TextEncoder().encode(text).length;

/** How many bytes of input one request to this model may hold. */
export async function partSizeOf(model: Model, { signal }: RunContext): Promise<number> {
  if (!model.contextWindow) await model.load?.({ signal });
  const bytes = Math.floor((model.contextWindow ?? UNKNOWN_WINDOW) * BYTES_PER_WINDOW_TOKEN);
  return Math.min(Math.max(bytes, LEAST_BYTES), MOST_BYTES);
}

/** Parts of at most `size` bytes, which together are exactly the text. */
export function partsOf(text: string, size: number): string[] {
  const [encoder, room] = [new TextEncoder(), new Uint8Array(size)];
  const parts: string[] = [];
  for (let start = 0; start < text.length; ) {
    const { read } = encoder.encodeInto(text.slice(start, start + size + 1), room);
    const most = text.slice(start, start + read);
    const shorter = start + read < text.length ? BREAKS.map((end) => end.exec(most)?.[0] ?? "") : [];
    const part = shorter.find(({ length }) => length > read / 2) ?? most;
    parts.push(part);
    start += part.length;
  }
  return parts;
}

/** A text with a name, such as one file's changes. */
export interface Section {
  title: string;
  text: string;
}

export interface Part {
  titles: string[];
  text: string;
}

/** Short sections share a part. A long one is spread over several, and has its title in each. */
export function packed(sections: readonly Section[], size: number): Part[] {
  const parts: Part[] = [];
  let room = 0;
  for (const { title, text } of sections) {
    const pieces = partsOf(text || "(empty)", Math.max(size - bytesIn(title) - 40, size >> 1));
    for (const [index, piece] of pieces.entries()) {
      const name = pieces.length > 1 ? `${title}, ${index + 1} of ${pieces.length}` : title;
      const shown = `=== ${name} ===\n${piece}\n`;
      if (bytesIn(shown) > room) {
        parts.push({ titles: [], text: "" });
        room = size;
      }
      const part = parts.at(-1) as Part;
      part.titles.push(name);
      part.text += shown;
      room -= bytesIn(shown);
    }
  }
  return parts;
}
