export interface EmbeddedOptions {
  /** Where you serve `@wllama/wllama/esm/wasm/wllama.wasm`. */
  wasmURL: string | URL;
  /** In tokens. The default is 4,096. */
  contextWindow?: number;
  /** More than one needs a cross-origin isolated page. The default there is half the cores. */
  threads?: number;
  /** A Jinja chat template to use in place of the file's own. */
  template?: string;
  /** `done` and `total` count bytes of the download. A model that is cached reports once, as complete. */
  onProgress?(progress: { label: string; done: number; total: number }): void;
}
