/**
 * Loads the JavaScript engine for the tool `run_code`: a QuickJS module of quickjs-emscripten that lives in
 * `memory`. `localWorkspace()` supplies one.
 */
export type QuickJsLoader = (memory: WebAssembly.Memory) => Promise<{ newContext(): QuickJsContext }>;

export type Handle = object;
type Outcome = { error?: Handle; value?: Handle };

/** What is used of its `QuickJSContext`. */
export interface QuickJsContext {
  readonly undefined: Handle;
  readonly runtime: {
    setMaxStackSize(bytes: number): void;
    setInterruptHandler(shouldStop: () => boolean): void;
    hasPendingJob(): boolean;
    executePendingJobs(most: number): unknown;
  };
  evalCode(code: string, filename?: string, flags?: number): Outcome;
  callFunction(target: Handle, self: Handle, ...args: Handle[]): Outcome;
  newFunction(name: string, body: (argument: Handle) => void): Handle;
  newString(text: string): Handle;
  getString(handle: Handle): string;
  getProp(handle: Handle, key: string): Handle;
  getPromiseState(handle: Handle): { type: string } & Outcome;
  typeof(handle: Handle): string;
  dump(handle: Handle): unknown;
}
