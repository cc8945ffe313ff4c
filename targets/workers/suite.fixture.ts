// A Worker that runs the portable suite on the store that the path names.
import { createClient } from "@libsql/client/web";
import { storeConformance } from "../../src/testing/index.js";
import { runConformance, runPortableSuite, runTeamSuite } from "../suite/portable.fixture.js";
import { openStore } from "./index.js";

let opened = 0;

/** A source is one database, and some tests need several at once. So each store gets tables of its own. */
function ownTables() {
  const prefix = `victortest${opened++}_`;
  return (sql) => sql.replaceAll("victor_", prefix);
}

function onD1(database) {
  const rename = ownTables();
  return openStore({
    prepare: (sql) => database.prepare(rename(sql)),
    batch: (list) => database.batch(list),
  });
}

function onObject(storage) {
  const rename = ownTables();
  return openStore({
    sql: { exec: (sql, ...values) => storage.sql.exec(rename(sql), ...values) },
    transactionSync: (work) => storage.transactionSync(work),
  });
}

function onLibsql(client) {
  const rename = ownTables();
  const renamed = ({ sql, args }) => ({ sql: rename(sql), args });
  return openStore({
    execute: (statement) => client.execute(renamed(statement)),
    batch: (list, mode) => client.batch(list.map(renamed), mode),
  });
}

const respond = async (open) => Response.json(await runPortableSuite(open));

/** The server may be a real one, so the tables go afterwards. Node runs the whole suite on this driver too. */
async function respondOnLibsql({ LIBSQL_URL, LIBSQL_TOKEN, THOROUGH }) {
  const client = createClient({ url: LIBSQL_URL, authToken: LIBSQL_TOKEN });
  const open = () => onLibsql(client);
  const response = THOROUGH
    ? await respond(open)
    : Response.json(await runConformance("store", storeConformance, open));
  const { rows } = await client.execute(
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'victortest*'",
  );
  await client.batch(rows.map(({ name }) => `DROP TABLE "${name}"`));
  return response;
}

export class Suite {
  constructor({ storage }) {
    const open = () => onObject(storage);
    this.fetch = async () =>
      Response.json([...(await runPortableSuite(open)), ...(await runTeamSuite(open))]);
  }
}

export default {
  fetch: (request, env) =>
    ({
      "/d1": () => respond(() => onD1(env.DB)),
      "/object": () => env.Suite.getByName("suite").fetch(request),
      "/libsql": () => respondOnLibsql(env),
    })[new URL(request.url).pathname](),
};
