// Finds claims in every part of every source, and checks each against the others. Nothing counts without a quote that its source really has.
import * as v from "valibot";
import type { RunContext } from "../../index.js";
import { ask } from "../shared/ask.js";
import { partSizeOf, partsOf } from "../shared/parts.js";
import { isQuoted } from "../shared/quotes.js";
import type { Kit } from "../vertical.js";

const CLAIMS_PER_PART = 5;
/** Checking each claim against each part grows with the square of the sources' length. */
const MAX_FULL_CHECKS = 300;

export type Source = { url: string; text: string };
export type Evidence = { source: number; quote: string };
export type Claim = { text: string; supports: Evidence[]; disputes: Evidence[] };

const quote = v.pipe(v.string(), v.maxLength(400));
const CLAIMS = v.object({
  claims: v.pipe(v.array(v.object({ quote, claim: v.string() })), v.maxLength(CLAIMS_PER_PART)),
});
const STANCE = v.object({ quote, stance: v.picklist(["supports", "contradicts", "silent"]) });

export async function checkedClaims(kit: Kit, question: string, sources: Source[], ctx: RunContext) {
  const size = await partSizeOf(kit.model, ctx);
  const parts = sources.map(({ text }) => partsOf(text, size));
  const [claims, gaps] = [[] as Claim[], new Set<string>()];
  /** For each source, its own claims by their quotes. */
  const quoted = sources.map(() => new Set<string>());

  const total = parts.flat().length;
  let read = 0;
  for (const [source, { url }] of sources.entries()) {
    for (const [index, text] of (parts[source] as string[]).entries()) {
      const prompt = `${text}\n\nList what this text says about: ${question}\nFor each claim, first copy its sentence word for word.`;
      const found = await ask(kit, prompt, CLAIMS, ctx, `claims ${source} ${index}`);
      ctx.emit({ read: ++read, total });
      if (found.claims.length === CLAIMS_PER_PART)
        gaps.add(`${url} may say more: at most ${CLAIMS_PER_PART} claims are taken from each part of it.`);
      for (const { claim, quote } of found.claims) {
        if (!isQuoted(quote, text)) gaps.add(`Claims were dropped whose quotes are not in ${url}.`);
        else if (!quoted[source]?.has(quote)) {
          quoted[source]?.add(quote);
          claims.push({ text: claim, supports: [{ source, quote }], disputes: [] });
        }
      }
    }
  }

  const othersOf = (source: number) => claims.filter(({ supports }) => supports[0]?.source !== source);
  const fullChecks = parts.reduce((sum, own, source) => sum + own.length * othersOf(source).length, 0);
  // Part by part, so that a model reads each text once more and has it cached for every claim.
  for (const [source, { url, text: whole }] of sources.entries()) {
    let texts = parts[source] as string[];
    if (fullChecks > MAX_FULL_CHECKS && texts.length > 1 && othersOf(source).length) {
      texts = partsOf([...(quoted[source] ?? [])].join("\n\n"), size);
      gaps.add(`All of ${url} was read, but others' claims were checked only against its quoted sentences.`);
    }
    for (const [index, text] of texts.entries()) {
      for (const [number, claim] of othersOf(source).entries()) {
        const prompt = `${text}\n\nClaim: ${claim.text}\nCopy the sentence of the text that bears on it, and say where the text stands.`;
        const { stance, quote } = await ask(kit, prompt, STANCE, ctx, `check ${source} ${index} ${number}`);
        const side = claim[stance === "supports" ? "supports" : "disputes"];
        // A source counts once, however often it says a thing.
        if (stance !== "silent" && !side.some((given) => given.source === source) && isQuoted(quote, whole))
          side.push({ source, quote });
      }
      ctx.emit({ checked: url, done: index + 1, total: texts.length });
    }
  }
  return { claims, gaps: [...gaps] };
}
