import type { Shape } from "../../core/records/index-log.js";
import { bytesOf } from "./encoding.js";

/** Memory grows by segments, so no row ever moves. The kernel takes a segment to have 64 blocks. */
export const SEGMENT_ROWS = 8192;
export const BLOCK_ROWS = 128;
/** The kernel measures and slices this many rows at a time. */
export const GROUP_ROWS = 32;
/** The most rows that are scored in one call. A segment's worth fits after any count below half of it. */
const MAX_SCORED = 2 * SEGMENT_ROWS;
export const MAX_PICKS = 240;

const PLANE_BYTES = SEGMENT_ROWS / 8;
const CACHE_LINE = 64;
/** Planes that lay a power of two apart would compete for the same few places in the processor's cache. */
export const PLANE_STRIDE = PLANE_BYTES + CACHE_LINE;

export type Layout = ReturnType<typeof layoutOf>;

/** Where everything is in the kernel's memory. Rows are padded with zeros to what the kernel reads at once. */
export function layoutOf(shape: Shape) {
  const dimensions = Math.ceil(shape.dimensions / 16) * 16;
  const rowBytes = bytesOf({ ...shape, dimensions });
  const shared = arrange({
    kernel: 1024,
    query: dimensions * 4,
    means: dimensions * 4,
    picks: MAX_PICKS * 4,
    rows: MAX_SCORED * 4,
    places: MAX_SCORED * 8,
    scores: MAX_SCORED * 4,
  });
  const segment = arrange({
    live: PLANE_BYTES,
    highs: SEGMENT_ROWS / BLOCK_ROWS,
    counts: PLANE_BYTES * 8,
    scales: SEGMENT_ROWS * 4,
    // One more plane stays empty, to fill up a list of picks.
    planes: shape.exact ? 0 : (dimensions + 1) * PLANE_STRIDE,
    values: SEGMENT_ROWS * rowBytes,
  });
  const startOf = (row: number) => shared.end + Math.floor(row / SEGMENT_ROWS) * segment.end;
  return {
    dimensions,
    rowBytes,
    shared,
    /** Offsets from `startOf`. */
    segment,
    /** The start of the segment that holds a row. */
    startOf,
    valuesOf: (row: number) => startOf(row) + segment.values + (row % SEGMENT_ROWS) * rowBytes,
    scaleOf: (row: number) => startOf(row) + segment.scales + (row % SEGMENT_ROWS) * 4,
  };
}

function arrange<Name extends string>(sizes: Record<Name, number>): Record<Name | "end", number> {
  let end = 0;
  const starts = Object.entries<number>(sizes).map(([name, size]) => {
    const start = end;
    end += Math.ceil(size / CACHE_LINE) * CACHE_LINE;
    return [name, start];
  });
  return { ...Object.fromEntries(starts), end };
}
