// Turns what a hub lacks of an item into writes.
import { splitText } from "../../sql/driver.js";
import type { Offer } from "../kind.js";
import type { HubLink } from "./link.js";
import { type HubItem, PIECE_CHARS, type Write } from "./protocol.js";

/** The same offer gives the same part, so the pieces that an earlier try has stored are left out. */
export function* writesOf(
  link: HubLink,
  key: string,
  offer: Offer,
  { version, ...item }: HubItem,
): Generator<Write> {
  const name = link.nameOf(key);
  const headText = JSON.stringify([key, offer.head, offer.extras]);
  const generation = (!offer.replaces && item.generation) || link.nameOf(name, version, headText).slice(0, 8);
  const commit = { head: link.seal(headText, name), generation, to: offer.to };
  if (offer.body === undefined) return yield { name, version, commit };

  const body = JSON.stringify(offer.body);
  const [part, texts] = [link.nameOf(generation, version, body).slice(0, 12), splitText(body, PIECE_CHARS)];
  const count = texts.length;
  for (let index = item.staged?.[0] === part ? item.staged[1] : 0; index < count; index++) {
    const piece = { part, index, count, text: link.seal(texts[index] as string, name, part, index, count) };
    yield { name, version, piece, commit: index === count - 1 ? commit : undefined };
  }
}
