export { type EmbeddedModel, type EmbeddedOptions, embedded } from "./embedded/embedded.js";
export { localFiles } from "./files.js";
export { type McpSignInOptions, mcpSignIn } from "./mcp-sign-in.js";
export type { SandboxOptions } from "./sandbox/view.js";
export { type LocalShellOptions, localShell } from "./shell.js";
export { type FileStoreOptions, openStore } from "./store.js";
export { localWorkspace } from "./tools/local-workspace.js";
export { gitWorktrees } from "./worktrees.js";
