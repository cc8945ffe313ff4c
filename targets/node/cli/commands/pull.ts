import { prepareEmbedded } from "../../embedded/prepare.js";
import type { Command } from "../flags.js";
import { shownProgress } from "../progress.js";
import { commandLine } from "../summary.js";
import { note, print } from "../terminal.js";

export const pull: Command = {
  summary: "Download an embedded model and its engine, and print the model's path",
  operands: ["[model]"],
  flags: [],
  async run([model]) {
    const { name, path } = await prepareEmbedded(
      model?.replace(/^embedded(:|$)/i, "") || undefined,
      shownProgress(),
    );
    print(path);
    note(`Use it with: ${commandLine("chat", "--model", `embedded:${name}`)}`);
  },
};
