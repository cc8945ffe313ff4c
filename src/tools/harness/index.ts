import type { Middleware } from "../../core/agent/middleware.js";
import type { Files } from "../../core/ports/files.js";
import { answerInstead } from "./answer-instead.js";
import { changeInstead } from "./change-instead.js";
import { followReferences, readNamed, searchFirst } from "./look-first.js";

/** Middleware that carries a small model through tasks on files. It works with the tools of any preset. */
export function smallModelHarness({ files }: { files: Files }): Middleware[] {
  return [readNamed(files), searchFirst(files), followReferences(files), answerInstead(), changeInstead()];
}
