import { embedTexts } from "../suite/embedding.fixture.js";
import { onnxEmbedder } from "./embeddings.js";

Object.assign(globalThis, { embedTexts, onnxEmbedder });
