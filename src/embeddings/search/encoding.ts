import { VictorError } from "../../core/errors.js";
import type { Shape } from "../../core/records/index-log.js";

export const MAX_DIMENSIONS = 16_384;

export function bytesOf({ dimensions, exact }: Shape): number {
  return dimensions * (exact ? 4 : 1);
}

/** The largest magnitude in a vector. It refuses one that has no direction, under the name `what`. */
export function checkVector(vector: ArrayLike<number>, dimensions: number, what: string): number {
  if (vector?.length !== dimensions) {
    const found = vector?.length === undefined ? "is no list of numbers" : `has ${vector.length} dimensions`;
    throw new VictorError(
      "wrong_dimensions",
      `The vector of ${what} ${found}, and the index has ${dimensions} dimensions.`,
    );
  }
  let largest = 0;
  for (let index = 0; index < dimensions; index++) {
    const value = vector[index] as number;
    if (!Number.isFinite(value)) {
      const found = typeof value === "number" ? value : `a value of type ${typeof value}`;
      throw new VictorError(
        "invalid_vector",
        `The vector of ${what} has ${found} at ${index}. Give finite numbers.`,
      );
    }
    largest = Math.max(largest, Math.abs(value));
  }
  if (!largest)
    throw new VictorError("invalid_vector", `The vector of ${what} is all zeros, so it has no direction.`);
  return largest;
}

/** Writes a vector as it is kept, at that byte. Only direction matters, so it is scaled to use the whole range. */
export function encodeInto(
  bytes: Uint8Array,
  at: number,
  vector: ArrayLike<number>,
  shape: Shape,
  id: string,
): void {
  const { dimensions, exact } = shape;
  const values = new (exact ? Float32Array : Int8Array)(bytes.buffer as ArrayBuffer, at, dimensions);
  const largest = checkVector(vector, dimensions, `"${id}"`);
  for (let index = 0; index < dimensions; index++) {
    const share = (vector[index] as number) / largest;
    values[index] = exact ? share : Math.floor(share * 127 + 0.5);
  }
}
