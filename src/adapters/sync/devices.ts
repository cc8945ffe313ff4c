// The devices that share a store's data, and how a thread passes from one to another.
import { invalidArgument, VictorError } from "../../core/errors.js";
import { signalsFor } from "../../core/journal/inbox.js";
import { threadNotFound } from "../../core/journal/root-run.js";
import type { Store } from "../../core/ports/store.js";
import { noteNamespace } from "../../core/records/namespaces.js";
import { DEVICE, DEVICE_KEY } from "../../core/records/touched.js";
import { checkUnlocked } from "./encryption/encrypted.js";
import { emptyResult, type Replica, withReplicas } from "./replica.js";
import { settle } from "./threads/settle.js";
import { familyIn, THREAD } from "./threads/stored-family.js";
import { DEVICES } from "./values/records.js";

const MAX_NAME_CHARS = 100;

/** A store that has synced with this one, directly or not. */
export interface Device {
  id: string;
  /** What it gave as `device` to `sync()`, or else its id. */
  name: string;
  /** Whether it is the store that was asked. */
  isThis: boolean;
}

export function checkDeviceName(name: string | undefined): void {
  if (name !== undefined && !(typeof name === "string" && name.trim() && name.length <= MAX_NAME_CHARS))
    throw invalidArgument(`The name of a device is text of 1 to ${MAX_NAME_CHARS} characters.`);
}

export async function nameDevice({ store: { records }, device }: Replica, given?: string): Promise<void> {
  const old = await records.get(DEVICES, device);
  const name = given?.trim() ?? old ?? device;
  if (name === old) return;
  await noteNamespace(records, DEVICES);
  await records.write(DEVICES, [[device, name]]);
}

/** The devices that a store has heard of in its syncs, with itself. */
export async function devices(store: Store): Promise<Device[]> {
  await checkUnlocked(store);
  const { id: own } = ((await store.records.get(DEVICE, DEVICE_KEY)) ?? {}) as { id?: string };
  return (await store.records.list(DEVICES)).map(([id, name]) => ({
    id,
    name: `${name}`,
    isThis: id === own,
  }));
}

/**
 * Lets another device go on with a thread that is paused or was cut short here. From now on this store cannot,
 * and the other can once both have synced. `to` is the name or id of one of `devices(store)`.
 */
export async function handOver(store: Store, thread: string, to: string): Promise<void> {
  const { id } = deviceCalled(to, await devices(store));
  await withReplicas([store], emptyResult(), undefined, async (...[replica]) => {
    const local = replica as Replica;
    await local.scan();
    const [found] = local.catalog
      .ofKind(THREAD)
      .flatMap(({ key }) =>
        familyIn(local.catalog, key).lines.flatMap((line) => (line.thread === thread ? { key, line } : [])),
      );
    if (!found) throw threadNotFound(thread);
    const [count, holder] = found.line.holder;
    if (holder === id) return;
    if (holder !== local.device)
      throw new VictorError(
        "held_elsewhere",
        `Thread "${thread}" belongs to another device. Only that one can hand it over.`,
      );
    if ((await signalsFor(store, thread)).length)
      throw new VictorError(
        "busy",
        `Thread "${thread}" has signals here that it has not taken yet, and they would stay behind.`,
      );

    const lines = [{ ...found.line, holder: [count + 1, id] as [number, string], tail: [] }];
    if (!(await settle(local, found.key, { lines, deleted: [], details: {}, held: {} })))
      throw new VictorError("busy", `Thread "${thread}" is running. Stop it, or wait until it pauses.`, {
        retryable: true,
      });
  });
}

function deviceCalled(name: string, all: readonly Device[]): Device {
  const fitting = all.filter(
    (own) => own.id === name || own.name.toLowerCase() === `${name}`.trim().toLowerCase(),
  );
  if (fitting.length === 1) return fitting[0] as Device;
  const listed = (fitting.length ? fitting : all).map((own) => `"${own.name}" (${own.id})`).join(", ");
  throw invalidArgument(
    fitting.length
      ? `Several devices are called "${name}". Give the id of one: ${listed}.`
      : `This store knows no device "${name}". Sync that one, and then this one. Known: ${listed || "none"}.`,
  );
}
