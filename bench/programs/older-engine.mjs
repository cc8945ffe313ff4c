// Our version of the engine, with the plain tensors that Transformers.js 2 expects. Converting them copies no data.
import * as engine from "onnxruntime-web/wasm";

export class Tensor {
  constructor(type, data, dims) {
    const values = Array.isArray(data) && type === "int64" ? BigInt64Array.from(data) : data;
    Object.assign(this, { type, data: values, dims, size: values.length });
  }
}

const converted = (tensors, Kind) =>
  Object.fromEntries(
    Object.entries(tensors).map(([name, { type, data, dims }]) => [name, new Kind(type, data, dims)]),
  );

export const InferenceSession = {
  async create(bytes) {
    const session = await engine.InferenceSession.create(bytes);
    const run = async (feeds) => converted(await session.run(converted(feeds, engine.Tensor)), Tensor);
    return { inputNames: session.inputNames, outputNames: session.outputNames, run };
  },
};

export const env = { wasm: {} };
