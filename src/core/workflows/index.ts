export type { Handler, HandlerCall, WorkflowBindings } from "./bindings.js";
export { compileWorkflow } from "./compile.js";
export type { WorkflowState } from "./expression/environment.js";
export type { WorkflowDefinition, WorkflowNode } from "./format.js";
export type { HumanQuestion } from "./nodes/human.js";
export { type ParseOptions, parseWorkflows } from "./parse.js";
export { renderWorkflow } from "./render.js";
export { type Schedule, type ScheduledRun, Scheduler, type SchedulerOptions } from "./schedule/scheduler.js";
