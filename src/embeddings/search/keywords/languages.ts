import { stemmer as danish } from "@orama/stemmers/danish";
import { stemmer as dutch } from "@orama/stemmers/dutch";
import { stemmer as english } from "@orama/stemmers/english";
import { stemmer as finnish } from "@orama/stemmers/finnish";
import { stemmer as french } from "@orama/stemmers/french";
import { stemmer as german } from "@orama/stemmers/german";
import { stemmer as hungarian } from "@orama/stemmers/hungarian";
import { stemmer as italian } from "@orama/stemmers/italian";
import { stemmer as norwegian } from "@orama/stemmers/norwegian";
import { stemmer as portuguese } from "@orama/stemmers/portuguese";
import { stemmer as romanian } from "@orama/stemmers/romanian";
import { stemmer as russian } from "@orama/stemmers/russian";
import { stemmer as spanish } from "@orama/stemmers/spanish";
import { stemmer as swedish } from "@orama/stemmers/swedish";
import { stopwords as danishStops } from "@orama/stopwords/danish";
import { stopwords as dutchStops } from "@orama/stopwords/dutch";
import { stopwords as englishStops } from "@orama/stopwords/english";
import { stopwords as finnishStops } from "@orama/stopwords/finnish";
import { stopwords as frenchStops } from "@orama/stopwords/french";
import { stopwords as germanStops } from "@orama/stopwords/german";
import { stopwords as hungarianStops } from "@orama/stopwords/hungarian";
import { stopwords as italianStops } from "@orama/stopwords/italian";
import { stopwords as japaneseStops } from "@orama/stopwords/japanese";
import { stopwords as mandarinStops } from "@orama/stopwords/mandarin";
import { stopwords as norwegianStops } from "@orama/stopwords/norwegian";
import { stopwords as portugueseStops } from "@orama/stopwords/portuguese";
import { stopwords as romanianStops } from "@orama/stopwords/romanian";
import { stopwords as russianStops } from "@orama/stopwords/russian";
import { stopwords as spanishStops } from "@orama/stopwords/spanish";
import { stopwords as swedishStops } from "@orama/stopwords/swedish";
import { getOrCreate } from "../../../core/get-or-create.js";
import { folded } from "./words.js";

export interface Language {
  stem(word: string): string;
  stopWords: readonly string[];
}

const unstemmed = (word: string) => word;

/** Of two that fit a text equally well, the earlier is taken. */
export const LANGUAGES: readonly Language[] = [
  { stem: english, stopWords: /* @__PURE__ */ englishStops.concat("a") },
  { stem: german, stopWords: germanStops },
  { stem: french, stopWords: frenchStops },
  { stem: spanish, stopWords: spanishStops },
  { stem: italian, stopWords: italianStops },
  { stem: portuguese, stopWords: portugueseStops },
  { stem: dutch, stopWords: dutchStops },
  { stem: swedish, stopWords: swedishStops },
  { stem: danish, stopWords: danishStops },
  { stem: norwegian, stopWords: norwegianStops },
  { stem: finnish, stopWords: finnishStops },
  { stem: romanian, stopWords: romanianStops },
  { stem: hungarian, stopWords: hungarianStops },
  { stem: russian, stopWords: russianStops },
  { stem: unstemmed, stopWords: mandarinStops },
  { stem: unstemmed, stopWords: japaneseStops },
];

let byStopWord: Map<string, Language[]> | undefined;

/** The languages in which a word, folded, is too common to say what a text is about. */
export function stoppedIn(word: string): readonly Language[] {
  if (!byStopWord) {
    byStopWord = new Map();
    for (const language of LANGUAGES)
      for (const own of new Set(language.stopWords.map(folded)))
        getOrCreate(byStopWord, own, () => []).push(language);
  }
  return byStopWord.get(word) ?? [];
}

/** A language is taken as known from this many different stop words. */
const LEAST_EVIDENCE = 2;

/** The language that has the most of these folded words among its stop words. Nothing, if they are too few to tell. */
export function languageOf(words: Iterable<string>): Language | undefined {
  const votes = new Map<Language, number>();
  for (const word of words) {
    // Single letters are stop words in many languages, and the names of variables in all.
    if (/^[a-z]$/.test(word)) continue;
    for (const language of stoppedIn(word)) votes.set(language, (votes.get(language) ?? 0) + 1);
  }
  const most = Math.max(LEAST_EVIDENCE, ...votes.values());
  return LANGUAGES.find((language) => votes.get(language) === most);
}
