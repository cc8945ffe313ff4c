export { type StoreFilesOptions, storeFiles } from "./adapters/files/store-files.js";
export type { NamedFiles } from "./adapters/files/tree-files.js";
export {
  Agent,
  type AgentOptions,
  type AgentResult,
  type AgentResumeOptions,
  type AgentRunOptions,
  type AgentState,
} from "./core/agent/agent.js";
export { type AgentToolOptions, agentTool } from "./core/agent/agent-tool.js";
export { AgentBuilder } from "./core/agent/builder.js";
export type { Chat } from "./core/agent/chat.js";
export { type Generated, type GenerateOptions, generate } from "./core/agent/generate.js";
export type { AgentInput, InputPart } from "./core/agent/input.js";
export { jsonSchema } from "./core/agent/json-schema.js";
export type {
  InputContext,
  InputReview,
  Middleware,
  ToolCall,
  ToolOutcome,
  TurnContext,
} from "./core/agent/middleware.js";
export type { PastMessage } from "./core/agent/past.js";
export { portsOf } from "./core/agent/ports.js";
export { remark } from "./core/agent/remark.js";
export type { Schema } from "./core/agent/schema.js";
export type { SystemPrompt } from "./core/agent/settings.js";
export type { ToolDefinition } from "./core/agent/tool.js";
export { type Effect, type Tool, tool, type Workspace } from "./core/agent/tool.js";
export type { MaybePromise } from "./core/async.js";
export type { Amounts } from "./core/budget/account.js";
export { type Budget, type BudgetOptions, budget } from "./core/budget/budget.js";
export { type CallCost, costTrace, type TurnCost } from "./core/budget/cost-trace.js";
export { type FitContextOptions, fitContext } from "./core/context/fit-context.js";
export {
  deleteThread,
  type EraseOptions,
  eraseOwner,
  type PurgeOptions,
  purgeThreads,
} from "./core/erasure/erase.js";
export { type ErrorCode, VictorError } from "./core/errors.js";
export { agentNode } from "./core/graph/agent-node.js";
export type {
  CompiledGraph,
  GraphResult,
  GraphResumeOptions,
  GraphRunOptions,
  GraphStep,
} from "./core/graph/compiled-graph.js";
export { END, type FanOut, type NodeOptions, type Router, START } from "./core/graph/definition.js";
export { toMermaid } from "./core/graph/mermaid.js";
export type { Reducers } from "./core/graph/reducers.js";
export { append, type Reducer } from "./core/graph/reducers.js";
export { type CompileOptions, type NodeFunction, StateGraph } from "./core/graph/state-graph.js";
export type { RunContext } from "./core/journal/context.js";
export type { EventStream } from "./core/journal/event-stream.js";
export type {
  EventOrigin,
  Progress,
  Remarks,
  RunEvent,
  ToolCallEvent,
  ToolResultEvent,
} from "./core/journal/events.js";
export { memoryStore } from "./core/journal/memory-store.js";
export type { Answers, ResumeOptions, StartOptions } from "./core/journal/program.js";
export type { SharedState, StateScope } from "./core/journal/shared-state.js";
export type {
  Approval,
  ApprovalRequest,
  Interrupt,
  Outcome,
  StopReason,
  Wait,
} from "./core/journal/turns.js";
export type { Decision, Finding, PolicyQuestion, Stage, Verdict } from "./core/journal/verdicts.js";
export type { SignalOptions, WakeOptions, Woken } from "./core/journal/wake.js";
export type { Json, JsonObject } from "./core/json.js";
export { type AuditRecord, auditTrail } from "./core/policy/audit.js";
export type { AskHandler } from "./core/policy/decisions.js";
export { type PolicyOptions, policy } from "./core/policy/policy.js";
export {
  ALLOW,
  ASK,
  type CheckedCall,
  type CheckedResult,
  DENY,
  type Rule,
  type RuleContext,
  type Ruling,
  type StreamFilter,
} from "./core/policy/rule.js";
export { type CommandRules, commandRules } from "./core/policy/rules/commands.js";
export { type CallLimits, type CostLimits, limitCalls, limitCost } from "./core/policy/rules/limits.js";
export { type PathRules, pathRules } from "./core/policy/rules/paths.js";
export { blockPattern, type Pattern, type PatternOptions, redact } from "./core/policy/rules/patterns.js";
export { SECRET_PATTERNS } from "./core/policy/rules/secrets.js";
export { airgap, allowTools, askOnTools, denyTools, type ToolList } from "./core/policy/rules/tools.js";
export type { Embedder, EmbedOptions } from "./core/ports/embedder.js";
export type { DirectoryEntry, FileInfo, Files } from "./core/ports/files.js";
export type {
  MediaPart,
  Message,
  Part,
  ReplyPart,
  TextPart,
  ThinkingPart,
  ToolCallPart,
  ToolResultPart,
  UserPart,
} from "./core/ports/message.js";
export type {
  Model,
  ModelCall,
  ModelReply,
  ModelRequest,
  Price,
  Thinking,
  ToolSpec,
  Usage,
} from "./core/ports/model.js";
export type { Sampling } from "./core/ports/sampling.js";
export type { PathLimits, Shell, ShellOptions, ShellResult } from "./core/ports/shell.js";
export type {
  Commit,
  Entry,
  Records,
  Store,
  ThreadInfo,
  ThreadQuery,
  ThreadStatus,
  WipeDepth,
} from "./core/ports/store.js";
export { type CircuitBreakerOptions, circuitBreaker } from "./core/routing/circuit-breaker.js";
export { type FallbackOptions, fallback } from "./core/routing/fallback.js";
export { type CacheOptions, cached } from "./core/routing/response-cache.js";
export { type RouteOptions, route } from "./core/routing/route.js";
export { exportThread, importThread } from "./core/transfer/transfer.js";
