import { embedTexts } from "../suite/embedding.fixture.js";
import { onnxEmbedder, onnxReranker } from "./embeddings.js";

Object.assign(globalThis, { embedTexts, onnxEmbedder, onnxReranker });
