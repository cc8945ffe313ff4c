export { openStore, type StoreSource } from "./store.js";
export { type LiveOptions, ThreadObject } from "./thread-object.js";
