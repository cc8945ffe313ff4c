import type { NamedFiles } from "../../src/adapters/files/tree-files.js";
import { localFiles as nodeFiles } from "../node/files.js";
import { explainRefusal } from "./permissions.js";

/** Gives tools the files under a folder of this machine. A path that leads outside it is refused. */
export function localFiles(root: string): NamedFiles {
  const files = nodeFiles(root);
  const fail = explainRefusal(
    `localFiles needs --allow-read=${root}, and to change files --allow-write=${root}.`,
  );
  return {
    id: files.id,
    resolve: (path) => files.resolve(path).catch(fail),
    stat: (path) => files.stat(path).catch(fail),
    read: (path) => files.read(path).catch(fail),
    write: (path, data, options) => files.write(path, data, options).catch(fail),
    list: (path) => files.list(path).catch(fail),
    makeDirectory: (path) => files.makeDirectory(path).catch(fail),
    remove: (path) => files.remove(path).catch(fail),
  };
}
