import { generate, type Model } from "victor-edge";
import { openIndex } from "victor-edge/embeddings";

/** A piece of the note with this id and title. */
export interface Passage {
  id: string;
  title: string;
  text: string;
}

export interface Answer {
  text: string;
  /** The passages that the answer rests on. With none, it is not from the notes. */
  sources: Passage[];
  isCut: boolean;
}

export async function answerFrom(
  model: Model,
  question: string,
  passages: Passage[],
  signal?: AbortSignal,
): Promise<Answer> {
  const notes = passages.map(({ title, text }) => `Note "${title}":\n${text}`).join("\n\n");
  const { text, isCut } = await generate(model, `${notes}\n\nQuestion: ${question}`, {
    system: "Answer in one or two sentences, from the user's notes. If they do not have the answer, say so.",
    temperature: 0,
    maxOutputTokens: 1000,
    maxRetries: 0,
    signal,
  });
  return { text, isCut, sources: await sourcesOf(text, question, passages) };
}

/**
 * A small model cites at random, so the sources are worked out from the answer's words: they are the fewest
 * passages that hold what the answer adds to the question.
 */
export async function sourcesOf(answer: string, question: string, passages: Passage[]): Promise<Passage[]> {
  // A keyword index knows the forms of a word, and ignores words such as "the" beside any other word.
  const index = await openIndex({ embedder: "none" });
  await index.add([
    { id: "answer", text: answer || "-" },
    { id: "question", text: question },
    ...passages.map(({ title, text }, place) => ({ id: `${place}`, text: `${title}\n${text}` })),
  ]);
  const holdersOf = async (word: string) =>
    (await index.search({ text: `${word} xqzx`, k: index.size })).map(({ id }) => id);
  const segments = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(answer.toLowerCase())];
  const words = new Set(segments.flatMap(({ segment, isWordLike }) => (isWordLike ? segment : [])));
  words.delete("yes");
  const said = (await Promise.all([...words].map(holdersOf))).filter((ids) => ids.includes("answer"));
  const added = said.filter((ids) => !ids.includes("question"));

  // An answer that only confirms the question rests on the question's own words.
  const claims = added.length ? added : said;
  const sources: Passage[] = [];
  let left = said;
  for (;;) {
    const counts = passages.map((_, place) => {
      const held = left.filter((ids) => ids.includes(`${place}`));
      return held.some((ids) => claims.includes(ids)) ? held.length : 0;
    });
    const most = Math.max(0, ...counts);
    // A word or so in a further passage is chance.
    if (most < (sources.length ? Math.max(2, said.length / 10) : 1)) break;
    const best = counts.indexOf(most);
    sources.push(passages[best] as Passage);
    left = left.filter((ids) => !ids.includes(`${best}`));
  }
  // A model may take a day from one note and give it to something that no note speaks of.
  const isBacked = (list: string[][]) => list.filter((ids) => left.includes(ids)).length <= list.length / 2;
  return isBacked(claims) && isBacked(said) ? sources : [];
}
