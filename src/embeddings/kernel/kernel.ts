import { compiledKernel } from "#kernel";

/** What `kernel.as` exports. Every argument that names data is its address in `memory`. */
export interface Kernel {
  memory: WebAssembly.Memory;
  measure(values: number, rowBytes: number, exact: boolean, scales: number): void;
  slice(
    values: number,
    dimensions: number,
    scales: number,
    means: number,
    planes: number,
    stride: number,
  ): void;
  count(
    planes: number,
    blocks: number,
    picks: number,
    half: number,
    live: number,
    counts: number,
    highs: number,
  ): number;
  collect(level: number, live: number, counts: number, highs: number, firstRow: number, out: number): number;
  score(
    places: number,
    length: number,
    rowBytes: number,
    exact: boolean,
    query: number,
    scores: number,
  ): void;
}

/** An instance with a memory of its own. The module is small enough to be made at once on any thread. */
export function newKernel(): Kernel {
  return new WebAssembly.Instance(compiledKernel()).exports as unknown as Kernel;
}
