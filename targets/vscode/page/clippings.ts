import { byId, h } from "../../web/dom.js";
import type { Clipping } from "../protocol.js";

type Kind = Clipping["kind"];
type Offered = Pick<Clipping, "kind" | "name">;

/** What the editor would add to the next message. A click turns one kind off or on. */
export class Clippings {
  readonly #clicked = new Map<Kind, boolean>();
  #offered: Offered[] = [];
  #hasHarness = false;

  /** Only what is shown is sent. */
  get chosen(): Kind[] {
    return this.#offered.map(({ kind }) => kind).filter((kind) => this.#isOn(kind));
  }

  draw({ offered = this.#offered, hasHarness = this.#hasHarness }): void {
    if (JSON.stringify([offered, hasHarness]) === JSON.stringify([this.#offered, this.#hasHarness])) return;
    [this.#offered, this.#hasHarness] = [offered, hasHarness];
    const chips = offered.map(({ kind, name }) => {
      const title = "Whether this goes with your message";
      const chip = h("button.file", { type: "button", title, ariaPressed: `${this.#isOn(kind)}` }, name);
      chip.onclick = () => {
        this.#clicked.set(kind, !this.#isOn(kind));
        chip.ariaPressed = `${this.#isOn(kind)}`;
      };
      return chip;
    });
    byId("clippings").replaceChildren(...chips);
  }

  /** A small model takes whatever it is shown for the subject of the request. */
  #isOn(kind: Kind): boolean {
    return this.#clicked.get(kind) ?? (kind === "selection" || !this.#hasHarness);
  }
}
