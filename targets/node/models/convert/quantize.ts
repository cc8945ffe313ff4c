export type Quantization = "Q8_0" | "Q4_0";

/** Weights are encoded in blocks of this many. A quantized block has one scale. */
export const BLOCK = 32;

export interface Encoding {
  /** GGML's number for the type. */
  readonly type: number;
  readonly blockBytes: number;
  encode(block: Float32Array, output: DataView, offset: number): void;
}

export const ENCODINGS: Record<Quantization | "F32", Encoding> = {
  F32: {
    type: 0,
    blockBytes: BLOCK * 4,
    encode(block, output, offset) {
      for (const [index, value] of block.entries()) output.setFloat32(offset + index * 4, value, true);
    },
  },
  Q8_0: {
    type: 8,
    blockBytes: 2 + BLOCK,
    encode(block, output, offset) {
      const perStep = writeScale(Math.abs(extreme(block)) / 127, output, offset);
      for (let index = 0; index < BLOCK; index++) {
        output.setInt8(offset + 2 + index, Math.round((block[index] as number) * perStep));
      }
    },
  },
  Q4_0: {
    type: 2,
    blockBytes: 2 + BLOCK / 2,
    encode(block, output, offset) {
      // Steps run from -8 to 7, and the sign of the scale puts the extreme weight at the longer end.
      const perStep = writeScale(extreme(block) / -8, output, offset);
      for (let index = 0; index < BLOCK / 2; index++) {
        const low = nibble((block[index] as number) * perStep);
        const high = nibble((block[index + BLOCK / 2] as number) * perStep);
        output.setUint8(offset + 2 + index, low | (high << 4));
      }
    },
  },
};

function nibble(steps: number): number {
  return Math.min(15, (steps + 8.5) | 0);
}

/** The weight that is furthest from zero. */
function extreme(block: Float32Array): number {
  let found = 0;
  for (let index = 0; index < BLOCK; index++) {
    const value = block[index] as number;
    if (Math.abs(value) > Math.abs(found)) found = value;
  }
  return found;
}

/** Returns what a weight is multiplied by to count its steps. */
function writeScale(scale: number, output: DataView, offset: number): number {
  output.setUint16(offset, halfPrecision(scale), true);
  return scale ? 1 / scale : 0;
}

const scratch = /* @__PURE__ */ new DataView(new ArrayBuffer(4));

/** The bits of the nearest 16-bit float. Node 20 has no `Float16Array`, and its polyfill slows encoding fivefold. */
function halfPrecision(value: number): number {
  const sign = value < 0 ? 0x8000 : 0;
  const magnitude = Math.abs(value);
  if (magnitude < 2 ** -14) return sign | Math.round(magnitude * 2 ** 24);
  scratch.setFloat32(0, magnitude);
  // Drops 13 bits of the fraction, rounding, and moves the exponent's bias from 127 to 15.
  return sign | (((scratch.getUint32(0) + 0x1000) >>> 13) - ((127 - 15) << 10));
}
