import { expect, test } from "vitest";
import { read, xlsx } from "./table.fixture.js";

const CLEAN = {
  columns: [
    { name: "city", type: "text" },
    { name: "amount", type: "number" },
    { name: "day", type: "date" },
  ],
  rows: [
    ["Oslo", 1200.5, "2026-01-13"],
    ["Bodø", -3, "2026-02-01"],
  ],
};

test.each([
  ["a.csv", "city,amount,day\nOslo,1200.5,2026-01-13\nBodø,-3,2026-02-01\n"],
  [
    "a.CSV",
    "\ufeffSales;;\r\n;;\r\n City ;AMOUNT;Day\r\nOslo;1.200,50;13.01.2026\r\n\r\nBodø;-3,00;01.02.2026\r\nTotal;1.197,50;\r\n",
  ],
  ["a.csv", 'sep=,\ncity,amount,day,\nOslo,"$1,200.50",1/13/26,\nBodø,($3.00),2/1/26,\n'],
  ["a.csv", "Place,Sale,\ncity,amount,day\nOslo,1200.5,2026-01-13\nBodø,-3,2026-02-01\n"],
  ["a.csv", "```csv\ncity,amount,day\n,NOK,\nOslo,１２００.５,2026-01-13\nBodø,-3,2026-02-01\n```\n"],
  ["a.tsv", "city\tamount\tday\nOslo\t1\u00a0200,5 €\t13 Jan 2026\nBodø\t−3\tFebruary 1st, 2026"],
  [
    "a.json",
    '{"rows": [{"city":"Oslo","amount":1200.5,"day":"2026/1/13"},{"city":"Bodø","amount":"-3","day":"2026-02-01T00:00:00"}]}',
  ],
  [
    "a.xlsx",
    await xlsx([
      ["Sales"],
      [],
      ["city", "amount", "day"],
      ["Oslo", 1200.5, "2026-01-13"],
      ["Bodø", -3, "2026-02-01"],
    ]),
  ],
])("%s, as it was saved (%#), is the clean table", async (path, content) => {
  expect(await read(path, content)).toMatchObject(CLEAN);
});

test("what is ambiguous is named, and a hint or another column settles it", async () => {
  await expect(read("a.csv", "n;day\na;01/02/2026")).rejects.toThrow(
    '"01/02/2026" in row 2 of the column day could be 2026-02-01 or 2026-01-02. Set dates to dmy or mdy.',
  );
  await expect(read("a.csv", "n;x\na;1.234")).rejects.toThrow(/could be 1.234 or 1234. Set decimal/);
  expect((await read("a.csv", "n;day\na;01/02/2026", { dates: "mdy" })).rows).toEqual([["a", "2026-01-02"]]);
  expect((await read("a.csv", "x;y\n1.234;0,5")).rows).toEqual([[1234, 0.5]]);
  await expect(read("a.csv", "n,x\na,1\nb,2\nc,3,5")).rejects.toThrow(/Row 4 has more cells/);
  await expect(read("a.csv", new Uint8Array([97, 10, 0]))).rejects.toThrow(/Save text as UTF-8/);
  await expect(read("a.csv", "1,2\n3,4")).rejects.toThrow(/Set headerRow/);
});

test("codes stay text, a missing value is null, and an odd cell is noted", async () => {
  const { rows, notes } = await read(
    "a.csv",
    "zip,id,n,x\n0150,12345678901234567,N/A,1\n5003,2,4,tbd\n5004,3,5,2",
  );
  expect([rows[0], notes]).toEqual([
    ["0150", "12345678901234567", null, "1"],
    ['n is NULL in row 2 ("N/A").', 'x is text, since "tbd" in row 3 is no number or date.'],
  ]);
  expect((await read("a.csv", "n,x\na,#DIV/0!\nb,1\nc,2")).rows.map(([, x]) => x)).toEqual([null, 1, 2]);
  expect((await read("a.csv", "n,x\na,tbd\nb,1\nc,2")).rows).toHaveLength(3);
  expect((await read("a.csv", "price\n1,5\n2,25\n")).rows).toEqual([[1.5], [2.25]]);
});

test("Excel's two forms of text on Windows are read", async () => {
  const text = "name\tamount\r\nMüller\t40\r\n";
  for (const bytes of [Buffer.from(text, "latin1"), Buffer.from(`\ufeff${text}`, "utf16le")])
    expect((await read("a.txt", bytes)).rows).toEqual([["Müller", 40]]);
});

const rowsOf = async (csv) => (await read("a.csv", csv)).rows;

test.each([
  ["Summe", "n;x\na;10\nb;20,5\nSumme;30,50 €"],
  ["a total and a source", "n,x\na,10\nb,20.5\nTotal,30.5\n\nSource: the books"],
  ["a total and a mean", "n,x\na,10\nb,20.5\nTotal,30.5\nAverage,15.3"],

  ["a total with more words", "n,x\na,10\nb,20.5\nTotal (2 rows),30.5"],
  ["a total with no figure", "n,x\na,10\nb,20.5\nTotal,"],
  ["a total on top", "n,x\nTotal,30.5\na,10\nb,20.5"],

  ["facts about the file", "Report:,Sales\nExported:,2026-01-01\nn,x\na,10\nb,20.5"],
])("%s is left out, with a note", async (_, csv) => {
  expect(await read("a.csv", csv)).toMatchObject({
    columns: [{ name: "n" }, { name: "x" }],
    rows: [
      ["a", 10],
      ["b", 20.5],
    ],
    notes: expect.arrayContaining([expect.stringContaining("left out")]),
  });
});

test("subtotals are left out, and records that only look like totals stay", async () => {
  const grouped = "area,item,x\nN,a,10\nN,b,20\nN Total,,30\nS,a,5\nS Total,,5\nGrand Total,,35";
  expect(await read("a.csv", grouped)).toMatchObject({
    rows: { length: 3 },
    notes: ["Rows 4, 6, 7 left out: a total."],
  });
  expect(await read("a.csv", "firm,x\nShell,100\nBP,250\nTotal,170")).toMatchObject({
    rows: { length: 3 },
    notes: ["Row 4 is called a total, but is kept, since it does not sum the others."],
  });
  expect(await rowsOf("film,sold,year\nUp,1,2009\nTotal Recall,1,1990\nJaws,2,1975")).toHaveLength(3);
  expect(await rowsOf("kind,x\nmin,2\nmean,2\nmin,1\nmean,9\nmin,3\nmean,7")).toHaveLength(6);
  expect(await rowsOf("n,x,y\na,1,0.5\nb,2,0.5\nTotal eclipse,3,7.5")).toHaveLength(3);
  expect(await rowsOf("n,x\na,1\nb,2\nc,3")).toHaveLength(3);
});

test.each([
  ["$10;$ -   ", [10, 0], "x is in $."],
  ["1.200,50 EUR;3 EUR", [1200.5, 3], "x is in EUR."],
  ["7.5%;12%", [7.5, 12], "x is in %."],
  ["50%;0.5", ["50%", "0.5"], "x is text, since it mixes % and plain numbers."],
  ["$10;€20", ["$10", "€20"], "x is text, since it mixes $ and €."],
  [
    "13/01/2026;01/14/2026",
    ["13/01/2026", "01/14/2026"],
    "x is text, since its cells are not all written in one way.",
  ],
  ["3. März 2026;5 de mayo de 2026", ["2026-03-03", "2026-05-05"]],
  ["+4712345678;+4712345679", ["+4712345678", "+4712345679"]],
  ["12E3;1E5", ["12E3", "1E5"]],
  ["1,200.5 kg;3kg", [1200.5, 3], "x is in kg."],
])("a column of %s", async (cells, values, note) => {
  const { rows, notes } = await read("a.csv", `n;x${cells.replace(/^|;/g, "\na;")}`);
  expect([rows.map(([, x]) => x), notes[0]]).toEqual([values, note]);
});

test("long ids in JSON keep their digits, and faults say where they are", async () => {
  const ids = '[{"id":1234567890123456789,"x":0.1234567890123456},{"id":1234567890123456788,"x":1}]';
  expect((await read("a.json", ids)).rows).toEqual([
    ["1234567890123456789", 0.1234567890123456],
    ["1234567890123456788", 1],
  ]);
  await expect(read("a.jsonl", '{"a":1}\n\n{"a":')).rejects.toThrow("Line 3 is not whole JSON.");
  await expect(read("a.json", '["a", "b"]')).rejects.toThrow("Record 1 is not an object.");
});

test("names of groups tell equal columns apart", async () => {
  const { columns } = await read("a.csv", "area,2025,,2026,\n,Q1,Q2,Q1,Q2\nN,1,2,3,4\nS,5,6,7,8");
  expect(columns.map(({ name }) => name)).toEqual(["area", "2025_q1", "2025_q2", "2026_q1", "2026_q2"]);
});
