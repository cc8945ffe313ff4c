export { openStore, type StoreSource } from "./store.js";
