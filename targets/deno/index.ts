export type { LocalShellOptions } from "../node/shell.js";
export { localFiles } from "./files.js";
export { localShell } from "./shell.js";
export { type FileStoreOptions, openStore } from "./store.js";
