import { embedTexts } from "../suite/embedding.fixture.js";
import { onnxEmbedder, onnxReranker, openIndex } from "./embeddings.js";
import { openStore } from "./store.js";

Object.assign(globalThis, { embedTexts, onnxEmbedder, onnxReranker, openIndex, openStore });
