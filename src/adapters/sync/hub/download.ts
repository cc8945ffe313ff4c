// Reads the content of items from a hub. The pieces of a large one are stored as they come, so that a later sync
// goes on where a broken connection left off.
import { getOrCreate } from "../../../core/get-or-create.js";
import type { Json } from "../../../core/json.js";
import type { Records } from "../../../core/ports/store.js";
import { clearRecords, pagesOf } from "../../../core/records/pages.js";
import { DEVICE } from "../../../core/records/touched.js";
import { isSame } from "../hash.js";
import type { HubLink } from "./link.js";
import { BATCH, type HubReply, type Piece, type Read } from "./protocol.js";

const PREFIX = "download:";
const RECORDS_A_PAGE = 8;

/** A read, and the version of the item that it is for. */
export type Download = Omit<Read, "next"> & { version: number };
type Stored = { of: Download; pieces: Piece[]; next: Read["next"] };

/** Gives the bodies of each item, in their order. */
export async function* download(
  records: Records,
  link: HubLink,
  wanted: readonly Download[],
  ask: (reads: Read[]) => Promise<HubReply>,
): AsyncGenerator<Json[]> {
  let stored: Stored[] = [];
  for await (const page of pagesOf(records, DEVICE, PREFIX, RECORDS_A_PAGE))
    stored.push(...page.map(([, own]) => own as unknown as Stored));
  const storedFor = (item: Download | undefined) => (isSame(stored[0]?.of, item) ? stored : []);

  for (let done = 0; done < wanted.length; ) {
    const batch = wanted.slice(done, done + BATCH.items);
    const reads = batch.map((item) => ({ ...item, version: undefined, next: storedFor(item).at(-1)?.next }));
    const answers = (await ask(reads)).reads ?? [];
    if (!answers.length) throw new Error("The hub sent none of what was asked for.");
    for (const { pieces, next } of answers) {
      const item = wanted[done] as Download;
      const earlier = storedFor(item);
      if (stored.length && (next ? !earlier.length : earlier.length)) {
        await dropDownload(records);
        stored = [];
      }
      if (next) {
        const own = { of: item, pieces, next };
        await records.write(DEVICE, [[PREFIX + `${stored.push(own)}`.padStart(8, "0"), own]]);
        break;
      }
      done++;
      yield bodiesIn(link, item.name, [...earlier.flatMap((own) => own.pieces), ...pieces]);
    }
  }
}

export const dropDownload = (records: Records) => clearRecords(records, DEVICE, PREFIX, RECORDS_A_PAGE);

/** A part that lacks a piece was replaced while it was read, and is left out. */
function bodiesIn(link: HubLink, name: string, pieces: readonly Piece[]): Json[] {
  const byPart = new Map<string, Piece[]>();
  for (const piece of pieces) getOrCreate(byPart, piece.part, () => []).push(piece);
  return [...byPart.values()]
    .filter((own) => own.length === own[0]?.count)
    .map((own) =>
      JSON.parse(
        own.map(({ part, count, text }, index) => link.open(text, name, part, index, count)).join(""),
      ),
    );
}
