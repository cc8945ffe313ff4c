import type { Json } from "../json.js";
import type { Records } from "../ports/store.js";

const PAGE = 200;
/** The size of a page of records that may each be large. */
export const SHORT_PAGE = 32;

/** The records of a namespace, a page at a time. Those of a page may be removed before the next is read. */
export async function* pagesOf(
  records: Records,
  namespace: string,
  prefix?: string,
  limit = PAGE,
): AsyncGenerator<[key: string, value: Json][]> {
  for (let after: string | undefined; ; ) {
    const page = await records.list(namespace, { prefix, after, limit });
    if (page.length) yield page;
    if (page.length < limit) return;
    after = page.at(-1)?.[0];
  }
}

export async function removeRecords(records: Records, namespace: string, keys: readonly string[]) {
  for (let from = 0; from < keys.length; from += PAGE) {
    await records.write(
      namespace,
      keys.slice(from, from + PAGE).map((key) => [key, undefined]),
    );
  }
}

/** Removes every record of a namespace, or those whose keys begin with `prefix`. */
export async function clearRecords(
  records: Records,
  namespace: string,
  prefix?: string,
  limit = PAGE,
): Promise<void> {
  for await (const page of pagesOf(records, namespace, prefix, limit)) {
    await removeRecords(
      records,
      namespace,
      page.map(([key]) => key),
    );
  }
}
