export { listEmbeddedModels } from "./list.js";
export type { PullOptions } from "./progress.js";
export { type LocalModel, pullModel } from "./pull.js";
