// Prints the engine and the embeddings of the test texts, with the model in the folder that is its argument.
import { onnxEmbedder } from "../node/embeddings.js";
import { embedTexts } from "../suite/embedding.fixture.js";

const embedder = onnxEmbedder({ model: Deno.args[0] });
console.log(JSON.stringify({ ...(await embedder.load()), vectors: await embedTexts(embedder) }));
