import { expect, test } from "vitest";
import { xlsx } from "../verticals.fixture.js";
import { readTable } from "./table.js";

const read = (path, content, hints) =>
  readTable(path, typeof content === "string" ? new TextEncoder().encode(content) : content, hints);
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
    xlsx([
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
    '"01/02/2026" in the column day could be 2026-02-01 or 2026-01-02. Set dates to dmy or mdy.',
  );
  await expect(read("a.csv", "n;x\na;1.234")).rejects.toThrow(/could be 1.234 or 1234. Set decimal/);
  expect((await read("a.csv", "n;day\na;01/02/2026", { dates: "mdy" })).rows).toEqual([["a", "2026-01-02"]]);
  expect((await read("a.csv", "x;y\n1.234;0,5")).rows).toEqual([[1234, 0.5]]);
  await expect(read("a.csv", "n,x\na,1\nb,2\nc,3,5")).rejects.toThrow(/Row 4 has more cells/);
  await expect(read("a.csv", "1,2\n3,4")).rejects.toThrow(/Add a row of column names/);
  await expect(read("a.csv", new Uint8Array([97, 10, 0xe9]))).rejects.toThrow(/Save it as UTF-8/);
});

test("codes stay text, a missing value is null, and an odd cell is noted", async () => {
  const { rows, notes } = await read(
    "a.csv",
    "zip,id,n,x\n0150,12345678901234567,N/A,1\n5003,2,4,tbd\n5004,3,5,2",
  );
  expect([rows[0], notes]).toEqual([
    ["0150", "12345678901234567", null, "1"],
    ['x is text, since "tbd" is no number or date.'],
  ]);
  expect((await read("a.csv", "n,x\na,#DIV/0!\nb,1\nc,2")).rows.map(([, x]) => x)).toEqual([null, 1, 2]);
  expect((await read("a.csv", "n,x\na,tbd\nb,1\nc,2")).rows).toHaveLength(3);
  expect((await read("a.csv", "price\n1,5\n2,25\n")).rows).toEqual([[1.5], [2.25]]);
});
