export type { Attachment } from "./core/journal/events.js";
export { type DriveOptions, driveRun } from "./core/view/drive.js";
export { reduceThread, type ThreadEvent, ThreadFollower } from "./core/view/fold.js";
export { answersTo, type Prompt, promptOf, type Reply } from "./core/view/prompts.js";
export { type PastEvent, replayThread } from "./core/view/replay.js";
export type { ThreadView, ViewCall, ViewChange, ViewMessage, ViewPart } from "./core/view/view.js";
