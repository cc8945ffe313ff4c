import { VictorError } from "../../core/errors.js";
import type { Shape } from "../../core/records/index-log.js";
import { newKernel } from "../kernel/kernel.js";
import { bytesOf } from "./encoding.js";
import { GROUP_ROWS, type Layout, layoutOf, PLANE_STRIDE, SEGMENT_ROWS } from "./layout.js";

const PAGE_BYTES = 65_536;
/** Beyond this, an address no longer passes between JavaScript and the kernel as a positive number. */
const MAX_BYTES = 2 ** 31;
/** Each growth may set off a full garbage collection, and pages that are not yet written take no memory. */
const GROWTH = 1.25;
const SAMPLED_ROWS = 1024;

/** Numbered rows of vectors in the kernel's memory, with what a search needs to know of them. */
export class Vectors {
  readonly kernel = newKernel();
  readonly layout: Layout;
  /** One more than the highest row that was ever set. */
  rows = 0;
  /** Each dimension's mean distance from its mean, which says how much its bit tells. */
  readonly spreads: Float32Array;
  /** Views of the whole memory, made anew when it grows. */
  views = viewsOf(this.kernel.memory);
  readonly #changedGroups = new Set<number>();
  #setsUntilNewMeans = 0;

  constructor(readonly shape: Shape) {
    this.layout = layoutOf(shape);
    this.spreads = new Float32Array(shape.dimensions);
    this.reserve(1);
  }

  /** Makes room for rows below `count`, so that setting them cannot fail. */
  reserve(count: number): void {
    const { memory } = this.kernel;
    const needed =
      this.layout.valuesOf(Math.ceil(count / GROUP_ROWS) * GROUP_ROWS - 1) + this.layout.rowBytes;
    if (needed <= memory.buffer.byteLength) return;
    try {
      if (needed >= MAX_BYTES) throw new RangeError("An index holds at most 2 GB");
      const size = Math.max(needed, Math.min(memory.buffer.byteLength * GROWTH, MAX_BYTES));
      memory.grow(Math.ceil((size - memory.buffer.byteLength) / PAGE_BYTES));
    } catch (cause) {
      throw new VictorError(
        "index_full",
        `There is no memory for ${count} vectors. Split them over several indexes.`,
        { cause },
      );
    }
    this.views = viewsOf(memory);
  }

  set(row: number, values: Uint8Array): void {
    this.views.bytes.set(values, this.layout.valuesOf(row));
    this.rows = Math.max(this.rows, row + 1);
    this.#changedGroups.add(row - (row % GROUP_ROWS));
    this.#setsUntilNewMeans--;
    this.mark(row, true);
  }

  get(row: number): Uint8Array {
    const start = this.layout.valuesOf(row);
    return this.views.bytes.subarray(start, start + bytesOf(this.shape));
  }

  /** Says whether a row is in use. A search passes over the others. */
  mark(row: number, isLive: boolean): void {
    const { bytes } = this.views;
    const [at, bit] = [this.#liveByte(row), 1 << (row % 8)];
    bytes[at] = isLive ? (bytes[at] as number) | bit : (bytes[at] as number) & ~bit;
  }

  isLive(row: number): boolean {
    return !!((this.views.bytes[this.#liveByte(row)] as number) & (1 << (row % 8)));
  }

  /** Derives scales and bits for the rows that changed. The means follow whenever half the rows are new. */
  prepare(): void {
    const { kernel, layout, shape } = this;
    const groups = this.#changedGroups;
    if (!groups.size) return;
    for (const row of groups)
      kernel.measure(layout.valuesOf(row), layout.rowBytes, shape.exact, layout.scaleOf(row));
    if (!shape.exact) {
      if (this.#setsUntilNewMeans <= 0) {
        this.#sample();
        this.#setsUntilNewMeans = this.rows;
        for (let row = 0; row < this.rows; row += GROUP_ROWS) groups.add(row);
      }
      for (const row of groups) {
        const planes = layout.startOf(row) + layout.segment.planes + (row % SEGMENT_ROWS) / 8;
        kernel.slice(
          layout.valuesOf(row),
          layout.dimensions,
          layout.scaleOf(row),
          layout.shared.means,
          planes,
          PLANE_STRIDE,
        );
      }
    }
    groups.clear();
  }

  #liveByte(row: number): number {
    return this.layout.startOf(row) + this.layout.segment.live + ((row % SEGMENT_ROWS) >> 3);
  }

  #sample(): void {
    const { layout, views, spreads } = this;
    const count = Math.min(this.rows, SAMPLED_ROWS);
    const means = views.floats.subarray(layout.shared.means / 4).subarray(0, spreads.length);
    /** Sets each of `into` to the mean, over the sample, of what `of` makes of that dimension. */
    const average = (into: Float32Array, of: (value: number, dimension: number) => number) => {
      into.fill(0);
      for (let index = 0; index < count; index++) {
        const row = Math.floor((index * this.rows) / count);
        const [start, scale] = [layout.valuesOf(row), views.floats[layout.scaleOf(row) / 4] as number];
        for (let at = 0; at < into.length; at++) {
          (into[at] as number) += of((views.int8[start + at] as number) * scale, at) / count;
        }
      }
    };
    average(means, (value) => value);
    average(spreads, (value, dimension) => Math.abs(value - (means[dimension] as number)));
  }
}

function viewsOf({ buffer }: WebAssembly.Memory) {
  return {
    bytes: new Uint8Array(buffer),
    int8: new Int8Array(buffer),
    int16: new Int16Array(buffer),
    words: new Int32Array(buffer),
    floats: new Float32Array(buffer),
  };
}
