import { pathToFileURL } from "node:url";
import { seldom } from "../../scripts/seldom/install.mjs";
import { embedderFolder } from "../node/models/servers.fixture.js";

/** The real `@xenova/transformers`, on our copy of the model's files. On Node it runs on the native ONNX Runtime. */
export async function transformersPipeline() {
  const { env, pipeline } = await import(
    pathToFileURL(seldom("@xenova/transformers/src/transformers.js")).href
  );
  const [parent, name] = (await embedderFolder()).split(/[/\\](?=\w+$)/);
  Object.assign(env, { allowRemoteModels: false, localModelPath: parent });
  return pipeline("feature-extraction", name);
}
