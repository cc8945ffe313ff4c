// Prints the embeddings of the test texts, with the model in the folder that is its argument.
import { onnxEmbedder } from "../node/embeddings.js";
import { embedTexts } from "../suite/embedding.fixture.js";

console.log(JSON.stringify(await embedTexts(onnxEmbedder({ model: Deno.args[0] }))));
