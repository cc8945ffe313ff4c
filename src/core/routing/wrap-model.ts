import type { Model } from "../ports/model.js";

/** `model` with another `generate`. What it learns later, such as its window, still shows through. */
export function wrapModel(model: Model, generate: Model["generate"]): Model {
  return {
    provider: model.provider,
    id: model.id,
    price: model.price,
    get local() {
      return model.local;
    },
    get cache() {
      return model.cache;
    },
    get contextWindow() {
      return model.contextWindow;
    },
    get slots() {
      return model.slots;
    },
    load: model.load?.bind(model),
    close: model.close?.bind(model),
    generate,
  };
}
