// The diagram of a workflow or team file. While the file has a mistake, the last one stays.
import { byId, h, visible } from "../../web/dom.js";
import { pictureOf } from "../../web/picture.js";
import type { Outline } from "../yaml/outlines.js";
import { channel } from "./editor.js";

channel.on(({ outlines, problem }: { outlines?: Outline[]; problem?: string }) => {
  byId("problem").textContent = visible(problem ?? "");
  if (!outlines) return;
  const sections = outlines.map(({ title, notes, ...drawing }, index) =>
    h(
      "section",
      {},
      h("h2", {}, visible(title)),
      pictureOf(drawing, { label: `The steps of ${title}`, direction: "TB" }, (name) =>
        channel.post({ index, name }),
      ),
      h("ul", {}, ...notes.map((note) => h("li", {}, visible(note)))),
    ),
  );
  byId("pictures").replaceChildren(...sections);
});
channel.post({});
