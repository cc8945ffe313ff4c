export { localFiles } from "./files.js";
export { type LocalShellOptions, localShell } from "./shell.js";
export { type FileStoreOptions, openStore } from "./store.js";
