export { type ScriptedModel, type ScriptedReply, type ScriptLine, scriptedModel } from "./scripted-model.js";
export { storeConformance } from "./store-conformance.js";
