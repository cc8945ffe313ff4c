import { expect, test } from "vitest";
import { seeded } from "../../../core/random.fixture.js";
import { idsOf } from "../../embeddings.fixture.js";
import { openIndex } from "../search-index.js";

async function indexOf(texts) {
  const index = await openIndex({ embedder: "none" });
  await index.add(Object.entries(texts).map(([id, text]) => ({ id, text })));
  return (text) => index.search({ text }).then(idsOf);
}

const TEXTS = {
  en: "The client retries each request that has failed.",
  de: "Die alten Häuser an der Straße werden nicht verkauft.",
  fr: "Les chevaux sont dans le pré avec leurs poulains.",
  es: "Las canciones de este disco son para los niños.",
  it: "I libri che ho letto sono sul tavolo della cucina.",
  pt: "As meninas não estão com os cachorros.",
  nl: "De boeken liggen niet op het bureau.",
  sv: "Bilarna står inte på gatan och det regnar.",
  ru: "Он был занят новыми книгами и не пришёл.",
  short: "Gärten pflegen",
  zh: "我们明天去北京大学参加会议。",
  zh2: "南京的天气很好，大家都很高兴。",
  ja: "東京でラーメンを食べました。",
  ja2: "京都のお寺は静かです。",
  th: "ฉันชอบกินข้าวผัดกับไก่",
  th2: "วันนี้อากาศร้อนมาก",
  ko: "서울에서 친구를 만났다",
  ar: "وَصَلَ المُعَلِّمُ",
  he: "שָׁלוֹם עֲלֵיכֶם",
  code: "class XMLHttpReader { utf8Decode(userIDs) { return max_batch_size; } }",
  metal: "The mould is made for die casting.",
};

test.each([
  ["retry failing requests", ["en"]],
  ["what is the matter with it", []],
  ["Haus", ["de"]],
  ["strasse", ["de"]],
  ["cheval", ["fr"]],
  ["l'cheval", ["fr"]],
  ["cancion", ["es"]],
  ["libro", ["it"]],
  ["cachorro", ["pt"]],
  ["boek", ["nl"]],
  ["bilar", ["sv"]],
  ["книга", ["ru"]],
  ["Garten", ["short"]],
  ["北京的会议", ["zh"]],
  ["東京のラーメン", ["ja"]],
  ["ข้าวผัด", ["th"]],
  ["อากาศเป็นอย่างไร", ["th2"]],
  ["서울은", ["ko"]],
  ["المعلم", ["ar"]],
  ["שלום", ["he"]],
  ...["xml reader", "http", "decode", "user ids", "batch size", "maxBatchSize"].map((query) => [
    query,
    ["code"],
  ]),
  ["die mould", ["metal"]],
])("%s finds %j", async (query, ids) => {
  expect(await (await indexOf(TEXTS))(query)).toEqual(ids);
});

test("a query of nothing but stop words means those words", async () => {
  expect(await (await indexOf({ band: "The Who played.", other: "Birds sang." }))("the who")).toEqual([
    "band",
  ]);
});

test.each([
  ["INV-2041", "INV-20411 INV 2041, inv 2041"],
  ["v2.3.1", "v2.3.10 and v2.1.3"],
  ["max_retries", "max retries, max retry, maxRetries"],
  ["parseConfig", "parse config, parse the config"],
  ["ana@example.org", "ana, example.org and ana@example.com"],
])("the exact %s comes first, by words and in a hybrid search", async (code, near) => {
  const index = await openIndex({ dimensions: 2 });
  await index.add([
    { id: "near", vector: [1, 0], text: near },
    { id: "exact", vector: [0, 1], text: `${"Some other matter. ".repeat(40)}See (${code}).` },
  ]);
  for (const text of [code, code.toLowerCase() === code ? code.toUpperCase() : code, `what about ${code}?`])
    for (const mode of ["keyword", "hybrid"])
      expect((await index.search({ text, mode, vector: [1, 0] }))[0].id, `${mode} ${text}`).toBe("exact");
});

test("a weak match of words does not beat a strong one of meaning, and a strong one decides between equals", async () => {
  const index = await openIndex({ dimensions: 2 });
  await index.add([
    { id: "meant", vector: [1, 0.9], text: "Ferry at nine." },
    { id: "chance", vector: [1, 1.6], text: "The time is what is the matter." },
    { id: "far", vector: [0, 1], text: "Buy milk." },
  ]);
  const first = async (text, vector) => (await index.search({ text, vector, mode: "hybrid" }))[0].id;
  expect(await first("What time is the boat leaving?", [1, 0])).toBe("meant");
  expect(await first("the matter of time", [1, 1.15])).toBe("chance");
});

test("an index that was changed ranks as one that was filled afresh", async () => {
  const random = seeded(3);
  const [changed, kept] = [await openIndex({ embedder: "none" }), new Map()];
  const sentence = () => `${random.pick(Object.values(TEXTS))} ${random.pick(["", ...Object.values(TEXTS)])}`;
  const scoresIn = async (index, text) =>
    Object.fromEntries((await index.search({ text, k: 50 })).map(({ id, score }) => [id, score.toFixed(6)]));
  for (let round = 0; round < 60; round++) {
    const id = `${random.below(12)}`;
    if (random.below(3)) await changed.add([{ id, text: kept.set(id, sentence()).get(id) }]);
    else if (kept.delete(id)) await changed.remove([id]);
    const fresh = await openIndex({ embedder: "none" });
    await fresh.add(Array.from(kept, ([id, text]) => ({ id, text })));
    const query = sentence();
    expect(await scoresIn(changed, query)).toEqual(await scoresIn(fresh, query));
  }
});

test("a very long query counts by its start, and a stack of accents by its letter", async () => {
  const find = await indexOf({ ferry: `ferry${"\u0301\u0323".repeat(100_000)}`, bus: "bus" });
  expect(await find(`ferry ${"東京都".repeat(300_000)} bus`)).toEqual(["ferry"]);
});

test.each([
  ["why is the database giving ECONNRESET", "reset"],
  ["C#", "sharp"],
  ["learning C++", "plus"],
])("%s finds its very code first", async (query, id) => {
  const find = await indexOf({
    refused: "The database is giving ECONNREFUSED.",
    reset: "A proxy closed the socket, hence ECONNRESET in our logs since Monday.",
    vitamin: "Learning about vitamin C",
    sharp: "The billing service is written in C# these days.",
    plus: "The old engine is written in C++ and nobody touches it.",
  });
  expect((await find(query))[0]).toBe(id);
});

test("an exact code stays first after a reranker", async () => {
  const index = await openIndex({ embedder: "none" });
  await index.add([
    { id: "a", text: "INV-2014 is overdue" },
    { id: "b", text: "INV-2041 was paid" },
  ]);
  const rerank = { score: async (_, texts) => texts.map((text) => Number(text.includes("paid"))) };
  expect(idsOf(await index.search({ text: "is INV-2014 paid?", rerank }))).toEqual(["a", "b"]);
});

test("what an index would drop is refused", async () => {
  const index = await openIndex({ embedder: "none" });
  await expect(index.add([{ id: "a", text: "x", meta: {} }])).rejects.toThrow('no option "meta"');
  await expect(index.sync([{ id: "a", text: "x", meta: {} }])).rejects.toThrow('no option "meta"');
  await expect(index.sync([{ id: "a", text: "x", metadata: { line: "U2" } }])).rejects.toThrow('has "line"');
});
