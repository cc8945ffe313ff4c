/**
 * The `code` of a `VictorError`, which says what went wrong. Later versions add codes, so allow for ones that
 * you do not know. `docs/reference/errors.md` says what each means.
 */
export type ErrorCode =
  | "invalid_argument"
  | "not_serializable"
  | "busy"
  | "lease_lost"
  | "held_elsewhere"
  | "wrong_key"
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

/** The error that this library throws. Test its `code`, which is stable. The message says what to do next. */
export class VictorError extends Error {
  override readonly name = "VictorError";
  /** What went wrong, such as `busy` or `context_overflow`. */
  readonly code: ErrorCode;
  /** Whether the same request may succeed later. */
  readonly retryable: boolean;
  /** How long to wait before trying again, if that is known. */
  readonly retryAfterMs: number | undefined;

  constructor(code: ErrorCode, message: string, options: VictorErrorOptions = {}) {
    super(message, options);
    this.code = code;
    this.retryable = options.retryable ?? false;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** Where client libraries put the reason in what they throw. The other fields may hold the request and its key. */
const REASON_FIELDS =
  "message error errors reason detail details description error_description msg body data response cause statusText";

/** What was thrown, as text. It may be anything, such as a plain object with the reason one level down. */
export function messageOf(error: unknown): string {
  if (typeof error !== "object" || !error) return String(error);
  const { message, status, statusCode = status, code = statusCode } = error as Record<string, unknown>;
  if (typeof message === "string" && message) return message;
  const said = [reasonIn(error, 0), typeof code === "string" || typeof code === "number" ? `(${code})` : ""];
  if (said.some(Boolean)) return said.join(" ").trim();
  return error instanceof Error
    ? error.name
    : `An object with no message was thrown. It has: ${Object.keys(error).join(", ")}`;
}

function reasonIn(value: unknown, depth: number): string {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || !value || depth > 4) return "";
  const isList = Array.isArray(value);
  const parts = isList
    ? value.slice(0, 5)
    : REASON_FIELDS.split(" ").map((field) => (value as Record<string, unknown>)[field]);
  const reasons = parts.map((part) => reasonIn(part, depth + 1)).filter(Boolean);
  return [...new Set(reasons)].join(isList ? "; " : ": ");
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
      throw invalidArgument(
        `${name} must be a whole number of at least ${min}, not ${typeof value === "string" ? `the text "${value}"` : value}.`,
      );
    }
  }
}
