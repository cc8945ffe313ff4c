export { previewOf } from "./core/agent/approval.js";
export { attempt, costOf, localOnlyError, mayRetry, nameOf } from "./core/agent/attempt.js";
export { sizeOfTools } from "./core/agent/compaction/size.js";
export { limitedPorts, normalisedPath, pathMatcher } from "./core/agent/path-limits.js";
export { replacePorts } from "./core/agent/ports.js";
export {
  earlierVerdict,
  type Judged,
  type Judgement,
  type Reviewed,
  recordVerdict,
  review,
  type VerdictSubject,
} from "./core/agent/review.js";
export type { Checked } from "./core/agent/schema.js";
export { readArguments, readJson } from "./core/agent/schema.js";
export { resultText } from "./core/agent/session.js";
export { EFFECTS, effectsOf, onlyReads } from "./core/agent/tool.js";
export { shownOf } from "./core/agent/tool-calls.js";
export { NEXT_PAGE } from "./core/context/paging.js";
export { type JournalAccess, journalOf } from "./core/journal/access.js";
export { Halt, Pause } from "./core/journal/scope.js";
export { withStoreRetries } from "./core/journal/store-failures.js";
export { outcomeOf, questionOf, reasonOf } from "./core/journal/verdicts.js";
export { callsOf, textOf } from "./core/ports/message.js";
export { sumUsage, wrapModel } from "./core/ports/model.js";
export { sharedRecordsOf } from "./core/ports/store.js";
export { priceOf } from "./core/routing/fallback.js";
