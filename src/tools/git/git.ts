export interface Author {
  name: string;
  email: string;
}

/** A repository at the root of the workspace. Each method gives what `git` would print. */
export interface Git {
  /** The branch, and a line for each changed file. */
  status(): Promise<string>;
  diff(options: { staged?: boolean; path?: string }): Promise<string>;
  log(options: { count: number; path?: string }): Promise<string>;
  branches(): Promise<string>;
  init(): Promise<void>;
  /** Stages new, changed and deleted files at or under these paths. */
  stage(paths: readonly string[]): Promise<void>;
  /** Returns the commit's short id. */
  commit(message: string, author: Author | undefined): Promise<string>;
  switch(branch: string, create: boolean): Promise<void>;
}

/**
 * Gives those of the paths that must be left out. `names` asks which may not even be named. `contents` adds files
 * of credentials, and tells the model that they were left out. `unsaid` is the same, with no word to the model.
 * `fixed` adds to that the files that may be read and not changed.
 */
export type Sift = (
  paths: readonly string[],
  what: "names" | "contents" | "unsaid" | "fixed",
) => Promise<string[]>;

export const NOTHING_TO_COMMIT = "There is nothing to commit. Stage files first.";
