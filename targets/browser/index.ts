export { type EmbeddedModel, embedded } from "./embedded/embedded.js";
export type { EmbeddedOptions } from "./embedded/options.js";
export { opfsFiles } from "./files.js";
export { type StorageStatus, storageStatus } from "./storage.js";
export { type BrowserStoreOptions, openStore } from "./store.js";
