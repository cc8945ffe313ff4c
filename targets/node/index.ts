export { type FileStoreOptions, openStore } from "./store.js";
