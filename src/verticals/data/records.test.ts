import { expect, test } from "vitest";
import { roundsOf, seeded } from "../../core/random.fixture.js";
import { read, xlsx } from "./table.fixture.js";

test.each([
  "name,score,\nAnna,absent,sick note\nTom,12,\nMia,15,",
  "name,score,,,\nTom,12,a,b,c\nMia,15,,,",
  "score\nabsent\n12\n15",
  "name\nAnna\nname\nTom",
  ",a,b\nx,n/a,tbd\ny,1,2\nz,3,4",
  "name,x,note\nAnna,50,cash\nTom,50,card\nMia,100,",
  "id,x,note\n1,50,a\n2,50,b\n3,100,",
  "name,mark,x\nA,Good,2\nB,Bad,4\nC,Average,3",
  "film,year\nUp,2009\nAlien: Covenant,",
])("every row of %j is a record", async (csv) => {
  expect(await read("a.csv", csv)).toMatchObject({
    headerRow: 1,
    rows: { length: csv.split("\n").length - 1 },
    leftOut: [],
  });
});

test.each([
  ["Report,Sales\n\nn,x\na,1\nb,2", /Row 1 .* or row 3 .* Set headerRow to 1 or 3/, { headerRow: 3 }, 2],
  ["a,few,words\nof,a,title\nn,x,y\na,1,2", /Set headerRow to 1 or 3/, { headerRow: 3 }, 1],
  ["Anna,1\nTom,2", /Row 1 .* header or a record/, { headerRow: "none" }, 2],
  ["n,x\na,10\nb,20\n,30", /Row 4 .* a total or a record/, { skip: [4] }, 2],
  ["n,x\na,10\nb,20\nTotal,31", /Row 4 .* a total or a record/, { skip: [4] }, 2],
  ["n,x\na,10\nb,20\nTotal Recall,30", /Add 4 to skip or to keep/, { keep: [4] }, 3],
  ["mark,x\nGood,2\nBad,4\nAverage,3", /Add 4 to skip or to keep/, { keep: [4] }, 3],
  ["n,x\na,1\nb,2\n\nThe Long Name,", /Row 5 .* a footnote or a record/, { keep: [5] }, 3],
  ["n,x\na,1\nb,2\n\nm,y\nc,3", /Row 5 .* second table.*lastRow to 3/, { lastRow: 3 }, 2],
  ["n,x,y\na,1,2\nsome,words,\n,and,more", /Row 3 .* remarks.*lastRow to 2/, { lastRow: 2 }, 1],
])("%j is refused, and its option settles it", async (csv, message, options, length) => {
  await expect(read("a.csv", csv)).rejects.toThrow(message);
  expect((await read("a.csv", csv, options)).rows).toHaveLength(length);
});

test("each row that is left out is reported by its line", async () => {
  const csv = 'sep=;\nSales\nn;x;y\n;kg;-\n"a\nb";1;1\nn;x;y\nc;2;1\nTotal;3;2\n\nSource: our books';
  const { headerRow, leftOut } = await read("a.csv", csv);
  expect([headerRow, leftOut.map(Object.values)]).toEqual([
    3,
    [
      [2, "above the header", "Sales"],
      [4, "units", "kg, -"],
      [7, "the header again", "n, x, y"],
      [9, "a total", "Total, 3, 2"],
      [11, "a footnote", "Source: our books"],
    ],
  ]);
  await expect(read("a.csv", csv, { skip: [40] })).rejects.toThrow("Row 40 is empty or not below the header");
});

test("no record is lost: each row is loaded or reported, alike in CSV and xlsx", async () => {
  const rounds = roundsOf(300);
  let loaded = 0;
  for (let seed = 0; seed < rounds; seed++) {
    const { below, pick } = seeded(seed);
    const names = ["Anna", "Tom", "Total Recall", "Sum Ting", "Alien: Covenant", "A name of five words"];
    const records = Array.from({ length: 2 + below(6) }, (_, index) => [
      `${pick(names)} ${index}`,
      pick([50, 50, 100, 150, 7, 12, 3, null, "absent"]),
      pick([null, null, "cash", "Average"]),
    ]);
    const sum = records.reduce((total, [, x]) => total + (Number(x) || 0), 0);
    const top = pick([[], [["Gifts"], []], [["Gifts"], ["Exported:", "Monday"]]]);
    const bottom = pick([[], [["Total", sum]], [[], ["Source: our books"]]]);
    const lines = [...top, ["name", "x", pick(["note", null])], ...records, ...bottom];
    const csv = lines.map((line) => [0, 1, 2].map((column) => line[column] ?? "").join()).join("\n");

    const table = await read("a.csv", csv).catch((error) => error);
    const book = await read("a.xlsx", await xlsx(lines)).catch((error) => error);
    if (table instanceof Error) {
      expect([table.message, book.message], csv).toEqual(
        Array(2).fill(expect.stringMatching(/[Rr]ow \d.*(?:headerRow|keep)/)),
      );
      continue;
    }
    loaded++;
    expect(table.headerRow, csv).toBe(top.length + 1);
    expect(
      table.rows.slice(0, records.length).map(([name]) => name),
      csv,
    ).toEqual(records.map(([name]) => name));
    expect(table.rows.length + table.leftOut.length + 1, csv).toBe(
      lines.filter(({ length }) => length).length,
    );
    expect([book.rows, book.leftOut], csv).toEqual([table.rows, table.leftOut]);
  }
  expect(loaded).toBeGreaterThan(rounds * 0.8);
});
