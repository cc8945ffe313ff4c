import type { FileHandle } from "node:fs/promises";

export interface StoredTensor {
  readonly name: string;
  readonly shape: readonly number[];
  /** The weights as bfloat16, which is the upper half of a 32-bit float. */
  read(): Promise<Uint16Array>;
}

type Header = Record<string, { shape: number[]; data_offsets: [start: number, end: number] }>;

/** Lists the tensors of a file of bfloat16 weights, in their order in it. */
export async function readTensors(file: FileHandle): Promise<StoredTensor[]> {
  const read = async (position: number, length: number) =>
    (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
  const headerLength = Number((await read(0, 8)).readBigUInt64LE());
  const { __metadata__, ...header }: Header = JSON.parse((await read(8, headerLength)).toString());
  return Object.entries(header).map(
    ([
      name,
      {
        shape,
        data_offsets: [start, end],
      },
    ]) => ({
      name,
      shape,
      read: async () => new Uint16Array((await read(8 + headerLength + start, end - start)).buffer),
    }),
  );
}
