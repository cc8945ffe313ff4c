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
    name: "smollm3-3b",
    description: "The default if the hub refuses Qwen3. Has tools and thinking of its own",
    size: 1_850_000_000,
    convertTo: "Q4_0",
    files: pinned("HuggingFaceTB/SmolLM3-3B", "fcdab600285a1a9288ed2b08a38e2499bb9cca79", {
      "config.json": [1915, "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1"],
      "tokenizer.json": [17_208_819, "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005"],
      "chat_template.jinja": [5572, "a67c8ce5792ac7cabbdd2c00d55bcea8e5f634408502ac27473e5a02366cab39"],
      "model-00001-of-00002.safetensors": [
        4_966_315_264,
        "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
      ],
      "model-00002-of-00002.safetensors": [
        1_183_919_744,
        "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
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
    name: "granite-350m",
    description: "Calls tools in its own format. Too small to edit code",
    size: 378_000_000,
    convertTo: "Q8_0",
    files: pinned("ibm-granite/granite-4.0-350m", "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2", {
      "config.json": [1764, "089690e22b9eafadcdd385afa5b6f3ea2446674ff5398c71df23be059d7c795d"],
      "tokenizer.json": [7_153_421, "e2bad66439538cb4d5a7580680932432ed9ece9d3b8577e675512bdf11599253"],
      "chat_template.jinja": [6418, "9524df67b77a7b25a2dfee898f75b316a157eb9d855b51e32aeac79d7c8a83ce"],
      "model.safetensors": [704_786_224, "21bc1ccaf0eb6a8a503addd93cb7422df71129de0a641a5525e4a665813b6dfc"],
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
