// A Worker that runs the portable suite on the store that the path names.
import { createClient } from "@libsql/client/web";
import { runPortableSuite } from "../suite/portable.fixture.js";
import { openStore } from "./index.js";

let opened = 0;

/** A binding is one database, and some tests need several at once. So each store gets tables of its own. */
function ownTables() {
  const prefix = `test${opened++}_`;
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

const onLibsql = ({ URL, TOKEN }) =>
  openStore(createClient({ url: `${URL}/${opened++}/`, authToken: TOKEN }));

const respond = async (open) => Response.json(await runPortableSuite(open));

export class Suite {
  constructor({ storage }) {
    this.fetch = () => respond(() => onObject(storage));
  }
}

export default {
  fetch: (request, env) =>
    ({
      "/d1": () => respond(() => onD1(env.DB)),
      "/object": () => env.Suite.getByName("suite").fetch(request),
      "/libsql": () => respond(() => onLibsql(env)),
    })[new URL(request.url).pathname](),
};
