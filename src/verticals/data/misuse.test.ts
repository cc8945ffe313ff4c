import { expect, test } from "vitest";
import { checkQuery, declaredType } from "./misuse.js";

const columns = Object.entries({
  name: { type: "text" },
  score: { type: "text", isMixed: true },
  worked: { type: "time" },
  day: { type: "date" },
  2025: { type: "number" },
}).map(([name, column]) => ({ table: "t", name, declared: declaredType({ name, ...column }) }));

test.each([
  'SELECT avg(t."score") FROM t',
  "SELECT name FROM t ORDER BY score DESC",
  "SELECT name FROM t WHERE score > 9",
  "SELECT sum(CAST(worked AS REAL)) FROM t",
  "SELECT day - 30 FROM t",
  "SELECT name FROM t WHERE day > 2025",
  "SELECT sum(2025) FROM t",
])("%s would give a wrong result", (sql) => {
  expect(() => checkQuery(sql, columns)).toThrow(/column/);
});

test.each([
  "SELECT * FROM t WHERE score = 'absent' ORDER BY name, worked",
  "SELECT count(score), sum(score = 'absent'), sum(\"2025\") FROM t -- score > 9",
  "SELECT julianday(day) - julianday('2026-01-01'), max(day) FROM t WHERE day >= '2026-01-01'",
  "SELECT sum(score) FROM other",
])("%s is let through", (sql) => {
  expect(() => checkQuery(sql, columns)).not.toThrow();
});
