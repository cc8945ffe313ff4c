// The values of `team` and `global` state, and the names of devices.
import { invalidArgument } from "../../../core/errors.js";
import { valueIn, withValue } from "../../../core/journal/shared-records.js";
import type { Records } from "../../../core/ports/store.js";
import { noteNamespace } from "../../../core/records/namespaces.js";
import { isSame } from "../hash.js";
import type { Place } from "./values.js";

/** The namespace that has each device's name under its id. */
export const DEVICES = "victor.sync.devices";

const isSynced = (namespace: string) => namespace === DEVICES || /^state:(?:global|team):/.test(namespace);

export function recordPlace(records: Records): Place {
  return {
    kind: "record",
    spaceOf: (namespace) => (isSynced(namespace) ? namespace : undefined),
    isShown: (namespace) => namespace !== DEVICES,

    check(namespace) {
      if (!isSynced(namespace)) throw invalidArgument(`The records of "${namespace}" do not sync.`);
    },

    list: async (namespace) => new Map((await records.list(namespace)).map(([key]) => [key, undefined])),

    async read(namespace, key) {
      const value = valueIn(await records.get(namespace, key));
      return value === undefined ? undefined : { value };
    },

    async write(namespace, key, old, next) {
      await noteNamespace(records, namespace);
      const stored = await records.update(namespace, key, (current) =>
        isSame(valueIn(current), old?.value) ? withValue(current, next?.value) : current,
      );
      return isSame(valueIn(stored), next?.value) ? "done" : "changed";
    },

    copyOf: (key, tag) => `${key} (conflict ${tag})`,
  };
}
