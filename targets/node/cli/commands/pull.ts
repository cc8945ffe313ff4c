import { messageOf } from "../../../../src/core/errors.js";
import { prepareEmbedded } from "../../embedded/prepare.js";
import { locate } from "../../models/names.js";
import { usageError } from "../exit.js";
import type { Command } from "../flags.js";
import { gather } from "../offline-home.js";
import { shownProgress } from "../progress.js";
import { commandLine } from "../summary.js";
import { note, print } from "../terminal.js";

export const pull: Command = {
  summary: "Download an embedded model and its engine, and print the model's path",
  operands: ["[model]"],
  flags: ["to", "embedder"],
  async run([given], flags) {
    const model = given?.replace(/^embedded(:|$)/i, "") || undefined;
    try {
      if (model) locate(model);
    } catch (error) {
      throw usageError(messageOf(error));
    }
    if (flags.to) {
      print(await gather(flags.to, model, flags));
      return note(
        `Copy ${flags.to} to the other machine, set VICTOR_HOME to it, and run: victor doctor --offline`,
      );
    }
    if (flags.embedder) throw usageError("--embedder goes with --to.");
    const { name, path } = await prepareEmbedded(model, shownProgress());
    print(path);
    note(`Use it with: ${commandLine("chat", "--model", `embedded:${name}`)}`);
  },
};
