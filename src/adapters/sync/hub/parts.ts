// How a hub stores the content of its items. A part is one record, which names its pieces if it is large.
import type { Json } from "../../../core/json.js";
import type { Records } from "../../../core/ports/store.js";
import { pagesOf, SHORT_PAGE } from "../../../core/records/pages.js";
import { BATCH, bytesOf, type HubReply, type Piece, type Read } from "./protocol.js";

/** A part of up to this many characters is in its own record, so that a listing brings it. */
const SMALL_CHARS = 16_000;
/** A request to D1 may make 1,000 queries. */
const QUERIES_A_REPLY = 300;

type Part = { part: string; count: number; text?: string };
type Changes = Map<string, Json | undefined>;

const partsOf = (name: string, generation: string) => `part:${name}:${generation}:`;
const padded = (to: number) => `${to}`.padStart(12, "0");
const pieceKey = (name: string, part: string, index: number) => `piece:${name}:${part}:${index}`;

export class Parts {
  /** Whether content has been removed. */
  hasDropped = false;

  constructor(
    private readonly records: Records,
    private readonly namespace: string,
  ) {}

  addPiece(name: string, { part, index, text }: Piece, changes: Changes): void {
    changes.set(pieceKey(name, part, index), text);
  }

  /** Completes a part with its last piece. */
  add(name: string, generation: string, to: number, piece: Piece, changes: Changes): void {
    const { part, index, text } = piece;
    const isSmall = !index && text.length <= SMALL_CHARS;
    if (!isSmall) this.addPiece(name, piece, changes);
    const stored: Part = { part, count: index + 1, text: isSmall ? text : undefined };
    changes.set(`${partsOf(name, generation)}${padded(to)}:${part}`, stored);
  }

  dropPieces(name: string, part: string, count: number, changes: Changes): void {
    for (let index = 0; index < count; index++) changes.set(pieceKey(name, part, index), undefined);
    this.hasDropped = true;
  }

  async drop(name: string, generation: string, changes: Changes): Promise<void> {
    for await (const page of pagesOf(this.records, this.namespace, partsOf(name, generation), SHORT_PAGE))
      for (const [key, { part, count, text }] of page as [string, Part][]) {
        this.dropPieces(name, part, text === undefined ? count : 0, changes);
        changes.set(key, undefined);
      }
  }

  /** The pieces of as many of these as fit in a reply. */
  async read(reads: readonly Read[]): Promise<HubReply["reads"]> {
    const answers: NonNullable<HubReply["reads"]> = [];
    let [bytes, queries] = [0, 0];
    const isFull = () => bytes >= BATCH.bytes || queries >= QUERIES_A_REPLY;
    for (const { name, generation, from, next } of reads) {
      if (isFull()) break;
      const [prefix, pieces] = [partsOf(name, generation), [] as Piece[]];
      answers.push({ pieces });
      // The end of the key of the last part that is whole, and the next piece of the one after it.
      let [after, index] = next ?? [`${padded(from)};`, 0];
      for (let length = SHORT_PAGE; length === SHORT_PAGE; queries++) {
        const page = await this.records.list(this.namespace, {
          prefix,
          after: prefix + after,
          limit: SHORT_PAGE,
        });
        length = page.length;
        for (const [key, { part, count, text: small }] of page as [string, Part][]) {
          for (; index < count; index++) {
            if (isFull()) return [...answers.slice(0, -1), { pieces, next: [after, index] }];
            const text = small ?? (await this.records.get(this.namespace, pieceKey(name, part, index)));
            queries += Number(small === undefined);
            if (typeof text === "string")
              bytes += bytesOf(pieces[pieces.push({ part, index, count, text }) - 1]);
          }
          [after, index] = [key.slice(prefix.length), 0];
        }
      }
    }
    return answers;
  }
}
