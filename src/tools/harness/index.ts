import type { Middleware } from "../../core/agent/middleware.js";
import { withoutSecrets } from "../../core/agent/secret-files.js";
import { checkToolOptions } from "../check-options.js";
import { checkFiles, type WorkspaceOptions } from "../options.js";
import { answerInstead } from "./answer-instead.js";
import { followReferences, readNamed, searchFirst } from "./look-first.js";

/**
 * Returns middleware that helps a small model with tasks on files, such as by reading the files that the
 * input names. Spread it into `use`. It works with the tools of any preset, and its own calls only read.
 */
export function smallModelHarness(options: WorkspaceOptions): Middleware[] {
  checkToolOptions("smallModelHarness()", options);
  checkFiles(options);
  const { files } = withoutSecrets({ files: options.files }, options.secretFiles);
  return [readNamed(files), searchFirst(files), followReferences(files), answerInstead()];
}
