/** An open set: later versions add codes. `docs/errors.md` says what each means. */
export type ErrorCode =
  | "invalid_argument"
  | "not_serializable"
  | "busy"
  | "lease_lost"
  | "thread_paused"
  | "thread_not_found"
  | "thread_exists"
  | "unknown_interrupt"
  | "duplicate_key"
  | "unsupported_format"
  | "definition_changed"
  | "store_failed"
  | "model_failed"
  | "empty_reply"
  | "context_overflow"
  | "invalid_output"
  | "invalid_graph"
  | "write_conflict"
  | "node_failed"
  | "timeout"
  | "run_failed"
  | (string & {});

export interface VictorErrorOptions {
  cause?: unknown;
  /** Whether the same request may succeed later. */
  retryable?: boolean;
  /** How long the other side asked us to wait. */
  retryAfterMs?: number;
}

/** Every failure of this library. `code` is stable, and the message says what to do next. */
export class VictorError extends Error {
  override readonly name = "VictorError";
  readonly code: ErrorCode;
  readonly retryable: boolean;
  readonly retryAfterMs: number | undefined;

  constructor(code: ErrorCode, message: string, options: VictorErrorOptions = {}) {
    super(message, options);
    this.code = code;
    this.retryable = options.retryable ?? false;
    this.retryAfterMs = options.retryAfterMs;
  }
}

export function messageOf(error: unknown): string {
  return String((error as Error | undefined)?.message ?? error);
}

/** Passes a `VictorError` through, and wraps anything else as "`what` failed". */
export function asVictorError(error: unknown, code: ErrorCode, what: string): VictorError {
  if (error instanceof VictorError) return error;
  return new VictorError(code, `${what} failed: ${messageOf(error)}`, { cause: error });
}

export function invalidArgument(message: string): VictorError {
  return new VictorError("invalid_argument", message);
}

/** Refuses any of the named settings that is given and is not a whole number of at least `min`. */
export function checkCounts(min: number, settings: Record<string, number | undefined>): void {
  for (const [name, value = min] of Object.entries(settings)) {
    if (!(value >= min && Math.floor(value) === value)) {
      throw invalidArgument(`${name} must be a whole number of at least ${min}, not ${value}.`);
    }
  }
}
