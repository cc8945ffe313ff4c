export type { LiveOptions } from "../../src/adapters/catalog.js";
export { AppObject } from "./app/app-object.js";
export { createObjectApp, type ObjectAppOptions } from "./app/router.js";
export { openStore, type StoreSource } from "./store.js";
export { ThreadObject } from "./thread-object.js";
