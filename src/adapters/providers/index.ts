export { type AiSdkModel, fromAiSdk } from "./cloud/ai-sdk.js";
export { anthropic } from "./cloud/anthropic.js";
export { type AwsCredentials, type BedrockOptions, bedrock } from "./cloud/bedrock.js";
export {
  cerebras,
  deepseek,
  fireworks,
  groq,
  huggingface,
  inferflux,
  mistral,
  moonshot,
  openrouter,
  qwen,
  together,
  xai,
  zai,
} from "./cloud/chat-vendors.js";
export type { CloudOptions } from "./cloud/cloud-model.js";
export { google } from "./cloud/google.js";
export { type AzureOptions, azure, type OpenAIOptions, openai } from "./cloud/openai.js";
export { replicate } from "./cloud/replicate.js";
export { type VertexOptions, vertex } from "./cloud/vertex.js";
export { type WorkersAiBinding, type WorkersAiOptions, workersAi } from "./cloud/workers-ai.js";
export {
  type ChatFormat,
  type ChatFormatOptions,
  chatFormat,
  type PromptRequest,
  type ReadOptions,
} from "./format/chat-format.js";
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
export type { ConnectionOptions, ProviderOptions } from "./options.js";
export { promptedTools } from "./text/prompted-tools.js";
