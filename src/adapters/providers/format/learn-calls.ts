// Learns how calls are written, by comparing replies that differ in one thing.
import { canonicalJson, type Json, tryParseJson } from "../../../core/json.js";
import { ANY, type CallSyntax, type FieldSyntax, KEY } from "../text/markup.js";
import { atomsOf } from "../text/patterns.js";
import { leadingJson } from "../text/written-calls.js";
import { between, sharedEnd, sharedStart, withoutEnd, withoutStart } from "./pieces.js";
import { type Call, PROBE, probeCall } from "./probes.js";

/** The text of a reply that has only these calls. It is empty if the template refuses them. */
type Write = (...calls: Call[]) => string;

const { names, keys, texts } = PROBE;
/** It has what a template might escape, or wrap in CDATA. */
const HARD_TEXT = `${texts[0]} <&\n"\\ ${texts[0]}`;

/** A piece with what differs from call to call left open: ids, numbers, and repeats of the name or a key. */
export function general(piece: string): string {
  const opened = piece
    .replace(new RegExp([...names, ...PROBE.ids].join("|"), "g"), ANY)
    .replace(new RegExp(keys.join("|"), "g"), KEY);
  return atomsOf(opened)
    .map((atom) => (/^\d+$/.test(atom) ? ANY : atom))
    .join("");
}

/** All of a syntax but its opening, which depends on what comes before a call. */
export function learnCalls(write: Write): Omit<CallSyntax, "opens"> | undefined {
  const rest = between(write(probeCall(0)), names[0]) ?? "";
  const start = rest.lastIndexOf("{", rest.indexOf(keys[0]));
  const json = (start >= 0 && leadingJson(rest.slice(start))) || "";
  if (canonicalJson(tryParseJson(json) ?? null) !== canonicalJson(probeCall(0).args))
    return learnFields(write);

  const next = between(write(probeCall(0), probeCall(1)), json, names[1]);
  return {
    afterName: general(rest.slice(0, start)),
    next: next && general(next),
    close: general(rest.slice(start + json.length)),
  };
}

function learnFields(write: Write): Omit<CallSyntax, "opens"> | undefined {
  /** The pieces around the two fields of a call. */
  function piecesOf(values: readonly Json[]) {
    const [first, second] = values.map(String) as [string, string];
    const text = between(write(probeCall(0, values)), names[0]) ?? "";
    const found = [
      between(text, "", keys[0]),
      between(text, keys[0], first),
      between(text, first, keys[1]),
      between(text, second),
    ];
    return found.includes(undefined)
      ? undefined
      : (found.map((piece) => general(piece as string)) as [string, string, string, string]);
  }
  const [ofNumbers, ofTexts] = [piecesOf(PROBE.numbers), piecesOf(texts)];
  if (!ofNumbers || !ofTexts) return undefined;
  const [beforeKey, beforeNumber, afterNumber, afterLast] = ofNumbers;
  const empty = general(between(write(probeCall(0, [])), names[0]) ?? "");

  const start = withoutStart(beforeKey, sharedStart(beforeKey, empty)).trimStart();
  const end = sharedStart(afterNumber, afterLast);
  const isQuoted = ofTexts[2] !== afterNumber;
  const afterKey = isQuoted ? beforeNumber : ofTexts[1];
  const [, beforeHard = afterKey, afterHard = afterNumber] = piecesOf([HARD_TEXT, texts[1]]) ?? [];
  const quotes = [withoutStart(beforeHard, afterKey), withoutEnd(afterHard, afterNumber)] as const;
  const fields: FieldSyntax = {
    start,
    afterKey,
    ...(afterKey !== beforeNumber && { afterKeyOfJson: withAnyType(afterKey, beforeNumber) }),
    end,
    between: withoutEnd(withoutStart(afterNumber, end), start),
    ...(quotes[0] && { quotes }),
  };
  const two = write(probeCall(0, PROBE.numbers), probeCall(1, PROBE.numbers));
  const next = between(two, String(PROBE.numbers[1]), names[1]);
  return {
    afterName: withoutEnd(beforeKey, start),
    fields,
    next: next && withoutStart(general(next), end),
    close: withoutStart(afterLast, end),
  };
}

/** The two pieces differ in a word that names the value's type. */
function withAnyType(ofText: string, ofNumber: string): string {
  const start = sharedStart(ofText, ofNumber);
  return start + ANY + sharedEnd(ofText.slice(start.length), ofNumber.slice(start.length));
}
