// What tabs say to each other. Tabs of two releases may be open at once, so it can only grow.
import type { Row, Statement } from "../../../src/adapters/sql/driver.js";
import { VictorError } from "../../../src/core/errors.js";

/** A client has one request open at a time, and sends it at most once to each owner. */
export interface Request {
  type: "request";
  owner: string;
  client: string;
  seq: number;
  statements: readonly Statement[];
}

/** On the channel that is named after the store's folder. An owner answers `hello` with `owner`. */
export type Broadcast = Request | { type: "hello" } | { type: "owner"; owner: string };

/** On the channel that is named after the client. */
export interface Reply {
  owner: string;
  rows?: Row[][];
  failure?: Failure;
}

/** An error that survives `postMessage`. SQLite's own have no code. */
export interface Failure {
  code?: string;
  message: string;
}

export function toFailure(error: unknown): Failure {
  // The name of a browser's error, such as QuotaExceededError, says more than its message.
  return error instanceof VictorError
    ? { code: error.code, message: error.message }
    : { message: `${error}` };
}

export function fromFailure({ code, message }: Failure): Error {
  return code ? new VictorError(code, message) : new Error(message);
}
