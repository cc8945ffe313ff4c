export {
  discoverLocalServers,
  type LocalProvider,
  listModels,
  type RunningServer,
} from "./local/discovery.js";
export { type LlamaCppOptions, llamacpp } from "./local/llamacpp.js";
export { lmstudio } from "./local/lmstudio.js";
export type { LocalOptions } from "./local/local-model.js";
export { mlx } from "./local/mlx.js";
export { ollama } from "./local/ollama.js";
export type { ModelInfo } from "./local/server.js";
export { vllm } from "./local/vllm.js";
export { openaiCompatible } from "./openai-compatible.js";
export type { ProviderOptions } from "./options.js";
export { promptedTools } from "./text/prompted-tools.js";
