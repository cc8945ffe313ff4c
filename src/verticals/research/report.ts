import { literal } from "../shared/quotes.js";
import type { Claim, Evidence, Source } from "./claims.js";

export interface Findings {
  question: string;
  claims: Claim[];
  sources: Source[];
  /** A sentence for each thing that the report does not cover. */
  gaps: string[];
}

export function reportOf({ question, claims, sources, gaps }: Findings): string {
  const cited =
    (lead: string) =>
    ({ source, quote }: Evidence) =>
      `  - ${lead}"${literal(quote)}" [${source + 1}]`;
  const told = new Set<string>();
  const section = (heading: string, fits: (claim: Claim) => boolean) => {
    // Two sources that agree have each given the claim.
    const isNew = ({ supports }: Claim) =>
      !told.has(JSON.stringify(supports[0])) &&
      supports.every((evidence) => told.add(JSON.stringify(evidence)));
    const lines = claims
      .filter((claim) => fits(claim) && isNew(claim))
      .flatMap(({ text, supports, disputes }) => [
        `- ${literal(text)}`,
        ...supports.map(cited("")),
        ...disputes.map(cited("Against: ")),
      ]);
    return lines.length ? `## ${heading}\n\n${lines.join("\n")}` : [];
  };
  return [
    `# ${literal(question)}`,
    claims.length ? [] : "The model found nothing on this that could be quoted.",
    section("Several sources agree", ({ supports, disputes }) => supports.length > 1 && !disputes.length),
    section("Disputed", ({ disputes }) => disputes.length > 0),
    section("One source only", ({ supports, disputes }) => supports.length === 1 && !disputes.length),
    `## Sources\n\n${sources.map(({ url }, index) => `${index + 1}. ${literal(url)}`).join("\n")}`,
    gaps.length ? `## Left out\n\n${gaps.map((gap) => `- ${literal(gap)}`).join("\n")}` : [],
  ]
    .flat()
    .join("\n\n");
}
