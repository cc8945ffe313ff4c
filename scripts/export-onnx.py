"""Exports the reranker and the multilingual embedder to ONNX, with what Python makes of some texts.

    pip install sentence-transformers onnx onnxruntime
    python scripts/export-onnx.py

targets/node/embeddings/exported.models.test.ts compares our results with these.
"""

import json
import os
import shutil
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import CrossEncoder, SentenceTransformer

OUT = Path(os.environ.get("EXPORTED_MODELS", Path.home() / ".cache/victor-edge/exported"))
INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
TEXTS = [
    "The ferry leaves at nine.",
    "Die Fähre legt um neun Uhr ab.",
    "Où est la crèche ? L’œuvre coûte 12 €.",
    "Паром отходит в девять часов.",
    "フェリーは九時に出発します。ガイドはＡＢＣのｽﾀｯﾌです。",
    "渡轮九点出发，请不要迟到！",
    "페리는 아홉 시에 출발합니다.",
    "تغادر العبّارة في الساعة التاسعة.",
    "नौका नौ बजे निकलती है।",
    "เรือข้ามฟากออกเวลาเก้าโมง น้ำขึ้น",
    "Phà khởi hành lúc chín giờ.",
    "  Two lines,\n\nand\ta tab. 😀🦩 ",
    "",
    "A long text is cut where the model stops reading. " * 40,
]
QUERIES = ["When does the boat go?", "Où est la crèche ?"]
PASSAGES = [*TEXTS, "The boat goes at nine, from the north pier.", "Our boat is blue.", "La crèche est ici."]


class Wrapper(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, *inputs):
        return self.model(**dict(zip(INPUTS, inputs)))[0]


def export(name, model, output, reference):
    folder = OUT / name
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    example = tuple(torch.ones((2, 8), dtype=torch.int64) for _ in INPUTS)
    axes = {key: {0: "batch", 1: "tokens"} for key in INPUTS}
    whole = folder / "onnx/model.onnx"
    torch.onnx.export(
        Wrapper(model).eval(), example, whole,
        input_names=INPUTS, output_names=[output], dynamic_axes=axes, opset_version=14, dynamo=False,
    )
    # The settings with which sentence-transformers makes the hub's file of this name.
    quantize_dynamic(
        whole, folder / "onnx/model_quint8_avx2.onnx",
        per_channel=True, weight_type=QuantType.QUInt8, extra_options={"WeightSymmetric": True},
    )
    shutil.copyfile(hf_hub_download(name, "tokenizer.json"), folder / "tokenizer.json")
    (folder / "reference.json").write_text(json.dumps(reference))
    print(folder)


name = "cross-encoder/ms-marco-MiniLM-L6-v2"
reranker = CrossEncoder(name, device="cpu")
pairs = [(query, text) for query in QUERIES for text in PASSAGES]
logits = reranker.predict(pairs, activation_fn=torch.nn.Identity()).tolist()
export(name, reranker.model, "logits", [
    {"query": query, "text": text, "logit": logit, **reranker.tokenizer([query], [text])}
    for (query, text), logit in zip(pairs, logits)
])

name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
embedder = SentenceTransformer(name, device="cpu")
export(name, embedder[0].auto_model, "last_hidden_state", [
    {"text": text, "ids": embedder.tokenize([text])["input_ids"][0].tolist(), "vector": vector.tolist()}
    for text, vector in zip(TEXTS, embedder.encode(TEXTS, normalize_embeddings=True))
])
