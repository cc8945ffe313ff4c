export interface FileInfo {
  kind: "file" | "directory";
  /** In bytes, and 0 for a directory. */
  size: number;
  /** Milliseconds since 1970. */
  modifiedAt: number;
}

export interface DirectoryEntry {
  name: string;
  kind: "file" | "directory";
}

/**
 * One workspace. Paths are relative to its root, with forward slashes, and "." is the root. A path that
 * leads outside, by a symlink too, throws `outside_workspace`. The other codes are `file_not_found`,
 * `not_a_file` and `not_a_directory`.
 */
export interface Files {
  read(path: string): Promise<Uint8Array>;
  /** Replaces the whole file atomically, and creates the folders above it. */
  write(path: string, data: Uint8Array | string): Promise<void>;
  /** `undefined` if nothing is there. */
  stat(path: string): Promise<FileInfo | undefined>;
  /** A directory's own entries, sorted by name. */
  list(path: string): Promise<DirectoryEntry[]>;
  /** Creates a directory and those above it. It may exist already. */
  makeDirectory(path: string): Promise<void>;
  /** Removes a file, or a directory with all that it holds. Nothing needs to be there. */
  remove(path: string): Promise<void>;
}
