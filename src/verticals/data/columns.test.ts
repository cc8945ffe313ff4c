import { expect, test } from "vitest";
import { read } from "./table.fixture.js";

const column = async (name, cells, options) =>
  (await read("a.csv", `n;${name}\n${cells.map((cell) => `a;${cell}`).join("\n")}`, options)).rows.map(
    ([, x]) => x,
  );

test.each([
  ["Version", ["1.1", "1.10", "2.0"]],
  ["app version", ["10.11.12", "10.12.13"]],
  ["IP", ["192.168.100.200", "10.100.100.100"]],
  ["phone", ["555 123 456", "555 123 457"]],
  ["EAN", ["4.00638E+12", "4.00639E+12"]],
  ["account", ["1.23457E+15", "1.23458E+15"]],
  ["worked", ["36:30", "7:15"]],
])("%s keeps its spelling", async (name, cells) => {
  expect(await column(name, cells)).toEqual(cells);
});

test.each([
  ["price", ["1.5", "1.50"], [1.5, 1.5]],
  ["x", ["1.10", "2.25"], [1.1, 2.25]],
  ["born", ["25/03/58", "14/07/05"], ["1958-03-25", "2005-07-14"]],
  ["sold", ["25/03/99", "14/07/24"], ["1999-03-25", "2024-07-14"]],
])("%s has one reading", async (name, cells, values) => {
  expect(await column(name, cells)).toEqual(values);
});

test.each([
  ["python", ["3.9", "3.10"], /"3.10" in row 3 .* types/, { types: { python: "text" } }, ["3.9", "3.10"]],
  ["hired", ["25/03/68"], /row 2 .* 1968 or 2068. Set firstYear/, { firstYear: 1950 }, ["1968-03-25"]],
  ["date", ["46035"], /day number for 2026-01-13. Set types/, { types: { date: "date" } }, ["2026-01-13"]],
])("%s has two, and an option settles it", async (name, cells, message, options, values) => {
  await expect(column(name, cells)).rejects.toThrow(message);
  expect(await column(name, cells, options)).toEqual(values);
});

test("a chosen type reads what it can, and says what became NULL", async () => {
  const options = { types: { x: "number" } };
  expect(await read("a.csv", "n;x\na;1,200.5\nb;absent", options)).toMatchObject({
    rows: [
      ["a", 1200.5],
      ["b", null],
    ],
    notes: ['x is NULL in row 3 ("absent").'],
  });
  expect(await column("x", ["36:30", "7:15"], options)).toEqual([36.5, 7.25]);
  await expect(column("x", ["59:30", "1:02:10"], options)).rejects.toThrow(/hours or minutes/);
  await expect(column("y", ["1"], options)).rejects.toThrow(/the columns are: n, y/);
});
