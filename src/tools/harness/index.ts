import type { Middleware } from "../../core/agent/middleware.js";
import { withoutSecrets } from "../../core/agent/secret-files.js";
import { checkToolOptions } from "../check-options.js";
import { checkFiles, type WorkspaceOptions } from "../options.js";
import { answerInstead } from "./answer-instead.js";
import { followReferences, readNamed, searchFirst } from "./look-first.js";

/** Middleware that carries a small model through tasks on files. It works with the tools of any preset, and its own calls only read. */
export function smallModelHarness(options: WorkspaceOptions): Middleware[] {
  checkToolOptions("smallModelHarness()", options);
  checkFiles(options);
  const { files } = withoutSecrets({ files: options.files }, options.secretFiles);
  return [readNamed(files), searchFirst(files), followReferences(files), answerInstead()];
}
