// A stand-in for a libSQL server: Hrana 2 as JSON over HTTP, on the real libSQL engine. It has only what a
// client needs for `execute` and `batch`, with no WebSocket and no stream that outlives its request.
import { json } from "node:stream/consumers";
import Database from "libsql";
import { listen } from "../suite/listen.fixture.js";

const decode = ({ type, value }) => (type === "null" ? null : type === "integer" ? BigInt(value) : value);

function encode(value) {
  if (value === null) return { type: "null" };
  if (typeof value === "bigint") return { type: "integer", value: `${value}` };
  return { type: typeof value === "number" ? "float" : "text", value };
}

const errorOf = ({ message, code }) => ({ message, code });

function answer(database, requests) {
  const stored = new Map();

  const execute = ({ sql, sql_id, args = [] }) => {
    const statement = database.prepare(sql ?? stored.get(sql_id)).safeIntegers(true);
    const cols = statement.columns().map(({ name }) => ({ name }));
    const values = args.map(decode);
    if (!cols.length) return { cols, rows: [], affected_row_count: statement.run(values).changes };
    const rows = statement
      .raw(true)
      .all(values)
      .map((row) => row.map(encode));
    // The default of SQLD_MAX_RESPONSE_SIZE. https://github.com/tursodatabase/libsql/blob/main/libsql-server/src/main.rs
    if (Buffer.byteLength(JSON.stringify(rows)) > 10e6)
      throw { message: "Response is too large", code: "RESPONSE_TOO_LARGE" };
    return { cols, rows, affected_row_count: 0 };
  };

  const batch = ({ steps }) => {
    const [step_results, step_errors] = [steps.map(() => null), steps.map(() => null)];
    const holds = ({ type, step, cond }) => (type === "not" ? !holds(cond) : step_results[step] !== null);
    for (const [index, { condition, stmt }] of steps.entries()) {
      try {
        if (!condition || holds(condition)) step_results[index] = execute(stmt);
      } catch (error) {
        step_errors[index] = errorOf(error);
      }
    }
    return { step_results, step_errors };
  };

  const results = [];
  for (const { type, ...request } of requests) {
    try {
      if (type === "store_sql") stored.set(request.sql_id, request.sql);
      const result = request.stmt ? execute(request.stmt) : request.batch && batch(request.batch);
      results.push({ type: "ok", response: { type, result } });
    } catch (error) {
      results.push({ type: "error", error: errorOf(error) });
    }
  }
  return { baton: null, base_url: null, results };
}

export function startHrana(authToken: string) {
  const database = new Database(":memory:");
  return listen(async (request, response) => {
    const { requests } = await json(request);
    if (request.headers.authorization !== `Bearer ${authToken}`) return response.writeHead(401).end();
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer(database, requests)));
  });
}
