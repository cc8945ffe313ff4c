export type { LiveOptions } from "../../src/adapters/catalog.js";
export { AppObject } from "./app/app-object.js";
export { createObjectApp, type ObjectAppOptions, type ObjectSignal, sendSignal } from "./app/router.js";
export type { ObjectRunOptions, ObjectState } from "./run-keeper.js";
export type { ObjectNamespace } from "./shared/namespace.js";
export { SharedObject } from "./shared/shared-object.js";
export { openStore, type StoreOptions, type StoreSource } from "./store.js";
export { ThreadObject } from "./thread-object.js";
