export { assertStablePrefix, type SentRequest } from "./assert-prefix.js";
export type { ConformanceCase } from "./conformance.js";
export { filesConformance } from "./files-conformance.js";
export { type FetchRecorder, type RecordOptions, recordFetch } from "./record-fetch.js";
export type { Recording } from "./recording.js";
export { replayFetch } from "./replay-fetch.js";
export { type ScriptedModel, type ScriptedReply, type ScriptLine, scriptedModel } from "./scripted-model.js";
export { shellConformance } from "./shell-conformance.js";
export { storeConformance } from "./store-conformance.js";
