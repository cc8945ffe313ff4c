export type { Caller, Offer } from "../catalog.js";
export { type App, createApp } from "./app.js";
export type { ServedOptions, ServerOptions } from "./options.js";
export type { Action, Attempt, Authorize } from "./roles.js";
