import { expect, test } from "vitest";
import { read, sheet, withChartSheet, workbook, xlsx } from "./table.fixture.js";

const SALES = [
  ["area", "x"],
  ["North", 1],
  ["South", 2],
];
const down = (column, startRow, endRow) => ({ startRow, endRow, startCol: column, endCol: column });

test.each([
  ["0.0%", [0.075, 0.07], ["7.5%", "7.0%"], [7.5, 7]],
  ['0.0"%"', [7.5, 7], ["7.5%", "7.0%"], [7.5, 7]],
  ["00000", [2134, 73301], ["02134", "73301"], ["02134", "73301"]],
  ["000-0000", [5550100, 120034], ["555-0100", "012-0034"], ["555-0100", "012-0034"]],
  ['"$"#,##0.00', [1200.5, -3], ["$1,200.50", "-$3.00"], [1200.5, -3]],
  ['0.0 "kg"', [1.5, 2], ["1.5 kg", "2.0 kg"], [1.5, 2]],
  ["[h]:mm", [3.25, 0.3125], ["78:00", "7:30"], ["78:00", "7:30"]],
  ["mm:ss", [225 / 86400, 61 / 86400], ["03:45", "01:01"], ["03:45", "01:01"]],
  ["h:mm AM/PM", [0.375, 0.75], ["9:00 AM", "6:00 PM"], ["9:00 AM", "6:00 PM"]],
  ["d mmm yyyy", [21269, 46035], ["25 Mar 1958", "13 Jan 2026"], ["1958-03-25", "2026-01-13"]],
])("the format %s gives what its CSV file gives", async (format, stored, shown, values) => {
  const book = await read(
    "a.xlsx",
    await xlsx([["n", "x"], ...stored.map((value) => ["a", [value, format]])]),
  );
  const csv = await read("a.csv", `n;x\n${shown.map((text) => `a;${text}`).join("\n")}`);
  expect(book.rows.map(([, x]) => x)).toEqual(values);
  expect({ ...book, sheet: undefined }).toEqual(csv);
});

test("a format hides no digit and no day, and dates may count from 1904", async () => {
  const rows = [
    ["x", "t", "d"],
    [
      [1.23456, "0.0"],
      [1.5, "h:mm"],
      [0, "yyyy-mm-dd"],
    ],
  ];
  const book = await workbook([sheet("One", rows)], { dateSystem: "1904" });
  expect((await read("a.xlsx", book)).rows).toEqual([[1.23456, "36:00:00", "1904-01-01"]]);
});

test("merged words fill their rows, and a merged amount takes the option", async () => {
  const rows = [
    ["area", "item", "freight"],
    ["North", "a", 10],
    [null, "b", null],
  ];
  const book = await xlsx(rows, { merges: [down(0, 1, 2), down(2, 1, 2)] });
  await expect(read("a.xlsx", book)).rejects.toThrow(/freight is merged over rows 2 to 3.*Set merged/);
  expect((await read("a.xlsx", book, { merged: "once" })).rows[1]).toEqual(["North", "b", null]);
  expect((await read("a.xlsx", book, { merged: "repeat" })).rows[1]).toEqual(["North", "b", 10]);
});

test("the one sheet with a table is taken, and the others are named", async () => {
  const others = [sheet("Read me", [["Made from our books"]]), sheet("Lists", SALES, { hidden: true })];
  expect(
    await read("a.xlsx", withChartSheet(await workbook([...others, sheet("Data", SALES)]))),
  ).toMatchObject({
    sheet: "Data",
    rows: SALES.slice(1),
    notes: ["Other sheets, not loaded: Chart, Read me, Lists."],
  });
  const two = await workbook([sheet("A", SALES), sheet("B", SALES)]);
  await expect(read("a.xlsx", two)).rejects.toThrow("Set sheet to one of: A, B.");
  expect((await read("a.xlsx", two, { sheet: "b" })).sheet).toBe("B");
  await expect(read("a.xlsx", "a,b\n1,2")).rejects.toThrow(/cannot be read as a workbook/);
});

test("a formula that was never worked out is no value, unless its row is a total", async () => {
  for (const formulaResult of [undefined, 0]) {
    const book = await xlsx([
      ["n", "x", "y"],
      ["a", 1, { formula: "B2*2", formulaResult }],
    ]);
    await expect(read("a.xlsx", book)).rejects.toThrow(/Row 2 .* column y.*set formulas/);
    expect((await read("a.xlsx", book, { formulas: "empty" })).rows).toEqual([["a", 1, null]]);
    const total = await xlsx([...SALES, ["Total", { formula: "SUM(B2:B3)", formulaResult }]]);
    expect((await read("a.xlsx", total)).leftOut).toMatchObject([{ row: 4, why: "a total" }]);
  }
});
