import type { Quantization } from "./convert/quantize.js";

/** A file of a repository on the model hub. */
export interface HubFile {
  readonly repository: string;
  readonly revision: string;
  readonly path: string;
}

export interface PinnedFile extends HubFile {
  readonly size: number;
  readonly sha256: string;
}

export interface CatalogueEntry {
  readonly name: string;
  readonly description: string;
  /** Bytes of the finished GGUF file, roughly. */
  readonly size: number;
  /** One GGUF file, or the files of a checkpoint if there is a `convertTo`. */
  readonly files: readonly PinnedFile[];
  readonly convertTo?: Quantization;
}

type Pins = Record<string, [size: number, sha256: string]>;

function pinned(repository: string, revision: string, pins: Pins): PinnedFile[] {
  return Object.entries(pins).map(([path, [size, sha256]]) => ({ repository, revision, path, size, sha256 }));
}

const SMOLLM2_TOKENIZER: Pins = {
  "tokenizer.json": [2_104_556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"],
  "tokenizer_config.json": [3764, "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"],
};

/** The models that are known by name, the best first. All are Apache-2.0. */
export const CATALOGUE: readonly CatalogueEntry[] = [
  {
    name: "qwen3-4b",
    description: "The default. Has a tool format of its own",
    size: 2_497_280_256,
    files: pinned("Qwen/Qwen3-4B-GGUF", "main", {
      "Qwen3-4B-Q4_K_M.gguf": [
        2_497_280_256,
        "7485fe6f11af29433bc51cab58009521f205840f5b4ae3a32fa7f92e8534fdf5",
      ],
    }),
  },
  {
    name: "smollm2-1.7b",
    description: "The default under 8 GB of memory. Trained for tool calls",
    size: 1_015_000_000,
    convertTo: "Q4_0",
    files: pinned("HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674", {
      "config.json": [908, "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea"],
      ...SMOLLM2_TOKENIZER,
      "model.safetensors": [
        3_422_777_952,
        "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
      ],
    }),
  },
  {
    name: "smollm2-360m",
    description: "For tests. Makes simple tool calls",
    size: 386_000_000,
    convertTo: "Q8_0",
    files: pinned("HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", {
      "config.json": [846, "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"],
      ...SMOLLM2_TOKENIZER,
      "model.safetensors": [723_674_912, "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"],
    }),
  },
  {
    name: "smollm2-135m",
    description: "For tests of a protocol. Too small for tools",
    size: 145_000_000,
    convertTo: "Q8_0",
    files: pinned("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", {
      "config.json": [861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"],
      ...SMOLLM2_TOKENIZER,
      "model.safetensors": [269_060_552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"],
    }),
  },
];
