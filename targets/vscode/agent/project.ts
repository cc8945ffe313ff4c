// The project's files as the user sees them in the editor.
import { applyPatch, parsePatch } from "diff";
import { withoutSecrets } from "../../../src/core/agent/secret-files.js";
import type { Files } from "../../../src/core/ports/files.js";
import { diffOf } from "../../../src/tools/files/change.js";
import { readBytes, textAt } from "../../../src/tools/files/text-file.js";
import { secretFilesOf } from "../../node/cli/toolbox.js";
import { localFiles } from "../../node/files.js";
import type { TextChange, UnsavedCalls } from "../protocol.js";
import { UnsavedFiles } from "./unsaved.js";

const NO_FILE = "/dev/null";

export class Project {
  readonly unsaved: UnsavedFiles;
  readonly files: Files;

  constructor(editor: UnsavedCalls, folder = ".") {
    this.unsaved = new UnsavedFiles(localFiles(folder), editor);
    this.files = this.unsaved.files;
  }

  async shownPath(file: string): Promise<string | undefined> {
    const { files } = withoutSecrets({ files: this.files }, secretFilesOf({}));
    try {
      const [path, info] = [await files.resolve(file), await files.stat(file)];
      // A private key is known by what it holds.
      if (info) await readBytes(files, { ...info, path });
      return path;
    } catch {
      return undefined;
    }
  }

  async changesIn(diff: string): Promise<TextChange[]> {
    const changes: TextChange[] = [];
    try {
      for (const patch of parsePatch(diff)) {
        const { oldFileName = "", newFileName = "" } = patch;
        const path = (newFileName === NO_FILE ? oldFileName : newFileName).slice("a/".length);
        const before = await textAt(this.files, path);
        const after = applyPatch(before ?? "", patch, { autoConvertLineEndings: false });
        if (after === false) return [];
        changes.push({ path, before, after: newFileName === NO_FILE ? undefined : after });
      }
    } catch {
      return []; // such as for a file that is not text
    }
    return changes.map(diffOf).join("") === diff ? changes : [];
  }
}
