import type { ThreadSettings } from "../../src/core/agent/stored/link.js";
import { byId, h } from "./dom.js";

/** A select for each of the server's settings. They show those of the open thread. */
export class Settings {
  readonly #selects = new Map<string, HTMLSelectElement>();

  constructor(
    private readonly choices: Record<string, string[]>,
    choose: (settings: ThreadSettings) => unknown,
  ) {
    byId("settings").replaceChildren();
    for (const name of Object.keys(choices)) {
      const select = h("select", { onchange: () => choose({ [name]: select.value }) });
      this.#selects.set(name, select);
      byId("settings").append(h("label", {}, name, select));
    }
  }

  get shown(): ThreadSettings {
    return Object.fromEntries([...this.#selects].map(([name, { value }]) => [name, value]));
  }

  draw(settings: ThreadSettings): void {
    for (const [name, select] of this.#selects) {
      const offered = this.choices[name] ?? [];
      const value = settings[name] ?? offered[0] ?? "";
      if (select.value === value) continue;
      const gone = offered.includes(value) ? [] : [h("option", { value }, `${value} (not available)`)];
      select.replaceChildren(...offered.map((choice) => h("option", { value: choice }, choice)), ...gone);
      select.value = value;
    }
  }
}
