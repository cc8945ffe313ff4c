import { byId, h } from "../../web/dom.js";
import type { Clipping } from "../protocol.js";

type Offered = Pick<Clipping, "kind" | "name">;

/** What the editor would add to the next message. A click leaves one kind out, until it is clicked again. */
export class Clippings {
  readonly #leftOut = new Set<Clipping["kind"]>();
  #offered: Offered[] = [];

  /** Only what is shown is sent. */
  get chosen(): Clipping["kind"][] {
    return this.#offered.map(({ kind }) => kind).filter((kind) => !this.#leftOut.has(kind));
  }

  draw(offered: Offered[]): void {
    if (JSON.stringify(offered) === JSON.stringify(this.#offered)) return;
    this.#offered = offered;
    const chips = offered.map(({ kind, name }) => {
      const title = "Whether this goes with your message";
      const chip = h(
        "button.file",
        { type: "button", title, ariaPressed: `${!this.#leftOut.has(kind)}` },
        name,
      );
      chip.onclick = () => {
        if (!this.#leftOut.delete(kind)) this.#leftOut.add(kind);
        chip.ariaPressed = `${!this.#leftOut.has(kind)}`;
      };
      return chip;
    });
    byId("clippings").replaceChildren(...chips);
  }
}
