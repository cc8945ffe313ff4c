/** Says where `embedded()` finds its engine, and how it runs the model in the browser. */
export interface EmbeddedOptions {
  /** Where you serve `@wllama/wllama/esm/wasm/wllama.wasm`. */
  wasmURL: string | URL;
  /** How many tokens a prompt and its reply may have together. The default is 4,096. */
  contextWindow?: number;
  /**
   * How many CPU threads it uses. More than one needs a cross-origin isolated page, where the default is half
   * the cores.
   */
  threads?: number;
  /** A Jinja chat template to use in place of the file's own. */
  template?: string;
  /** `done` and `total` count bytes of the download. A model that is cached reports once, as complete. */
  onProgress?(progress: { label: string; done: number; total: number }): void;
}
