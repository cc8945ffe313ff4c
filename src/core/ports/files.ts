/** What `Files.stat` tells of a file or a directory. */
export interface FileInfo {
  kind: "file" | "directory";
  /** In bytes, and 0 for a directory. */
  size: number;
  /** When it last changed, in milliseconds since 1970. */
  modifiedAt: number;
  /** A file's permissions, such as 0o644, where the host has them. */
  mode?: number;
}

/** One file or directory in the list that `Files.list` returns. */
export interface DirectoryEntry {
  name: string;
  kind: "file" | "directory";
  /** Set on a symlink, whose `kind` is its target's. A walk that follows links may never end. */
  link?: true;
}

/**
 * The files of one workspace, as tools read and write them. `localFiles()` and `storeFiles()` make one. Paths
 * are relative to its root, with forward slashes, and "." is the root. A path that leads outside, by a
 * symlink too, throws `outside_workspace`. The other codes are `file_not_found`, `not_a_file`,
 * `not_a_directory` and, for whatever else the host refuses, `file_failed`.
 */
export interface Files {
  /**
   * Returns the canonical form of a path, with no symlink, "." or ".." left in it. The path need not exist.
   */
  resolve(path: string): Promise<string>;
  /** Returns the whole content of a file. */
  read(path: string): Promise<Uint8Array>;
  /** Replaces the whole file atomically, and creates the folders above it. `mode` is for a new file. */
  write(path: string, data: Uint8Array | string, options?: { mode?: number }): Promise<void>;
  /** Describes a file or directory, or returns `undefined` if nothing is there. */
  stat(path: string): Promise<FileInfo | undefined>;
  /** A directory's own entries, sorted by name. Links that lead outside or nowhere are left out. */
  list(path: string): Promise<DirectoryEntry[]>;
  /** Creates a directory and those above it. It may exist already. */
  makeDirectory(path: string): Promise<void>;
  /**
   * Removes a file, a link, or a directory with all that it holds, but not the root. The path need not exist.
   */
  remove(path: string): Promise<void>;
}
