import { expect, test } from "vitest";
import { checkQuery, declaredType } from "./misuse.js";

const columns = Object.entries({
  name: { type: "text" },
  score: { type: "text", isMixed: true },
  worked: { type: "time" },
  day: { type: "date" },
  sent: { type: "date", hasTimes: true },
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
  "SELECT name FROM t WHERE day > '15/01/2026'",
  "SELECT name FROM t WHERE sent BETWEEN '2026-01-01' AND '2026-01-31'",
  "SELECT name FROM t WHERE strftime('%m', day) = 1",
])("%s would give a wrong result", (sql) => {
  expect(() => checkQuery(sql, columns)).toThrow(/column|strftime/);
});

test.each([
  "SELECT * FROM t WHERE score = 'absent' ORDER BY name, worked",
  "SELECT count(score), sum(score = 'absent'), sum(\"2025\") FROM t -- score > 9",
  "SELECT julianday(day) - julianday('2026-01-01'), max(day) FROM t WHERE day >= '2026-01-01'",
  "SELECT name FROM t WHERE date(sent) <= '2026-01-31' AND sent >= '2026-01-01' AND strftime('%m', day) = '01'",
  "SELECT sum(score) FROM other",
])("%s is let through", (sql) => {
  expect(() => checkQuery(sql, columns)).not.toThrow();
});
