/** A metadata value with its type, encoded. */
export type Value = Buffer;

export interface TensorLayout {
  readonly name: string;
  /** The slowest dimension first, as in safetensors. */
  readonly shape: readonly number[];
  readonly type: number;
  readonly byteLength: number;
}

const VERSION = 3;
const ALIGNMENT = 32;
const TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

const bytesOf = (array: Uint32Array | Int32Array | Float32Array | BigUint64Array) =>
  Buffer.from(array.buffer);
const uint32 = (number: number) => bytesOf(Uint32Array.of(number));
const uint64 = (number: number) => bytesOf(BigUint64Array.of(BigInt(number)));
const string = (text: string) => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const typed = (type: number, parts: Buffer[]): Value => Buffer.concat([uint32(type), ...parts]);

export const value = {
  uint32: (number: number) => typed(TYPE.uint32, [uint32(number)]),
  float32: (number: number) => typed(TYPE.float32, [bytesOf(Float32Array.of(number))]),
  bool: (flag: boolean) => typed(TYPE.bool, [Buffer.of(Number(flag))]),
  string: (text: string) => typed(TYPE.string, [string(text)]),
  strings: (texts: string[]) =>
    typed(TYPE.array, [uint32(TYPE.string), uint64(texts.length), ...texts.map(string)]),
  int32s: (numbers: number[]) =>
    typed(TYPE.array, [uint32(TYPE.int32), uint64(numbers.length), bytesOf(Int32Array.from(numbers))]),
};

/** The header and each tensor's data are padded to this length. */
export function aligned(length: number): number {
  return Math.ceil(length / ALIGNMENT) * ALIGNMENT;
}

/** Everything that comes before the data of the tensors, which follow in the order given. */
export function ggufHeader(metadata: Record<string, Value>, tensors: readonly TensorLayout[]): Buffer {
  const entries = Object.entries(metadata);
  const parts: Buffer[] = [
    Buffer.from("GGUF"),
    uint32(VERSION),
    uint64(tensors.length),
    uint64(entries.length),
  ];
  for (const [key, encoded] of entries) parts.push(string(key), encoded);
  let offset = 0;
  for (const { name, shape, type, byteLength } of tensors) {
    parts.push(
      string(name),
      uint32(shape.length),
      ...shape.toReversed().map(uint64),
      uint32(type),
      uint64(offset),
    );
    offset += aligned(byteLength);
  }
  return Buffer.concat(parts, aligned(parts.reduce((sum, part) => sum + part.length, 0)));
}
