import { isAbsolute } from "node:path";
import process from "node:process";

const patternOf = (names: string) => new RegExp(`^(?:${names.trim().split(/\s+/).join("|")})$`, "i");

/** What programs need to find their tools and language. A list of what may pass cannot miss a new key. */
const BY_NAME = patternOf(`
  PATH HOME HOMEPATH USER USERNAME USERPROFILE LOGNAME SHELL LANG LANGUAGE TZ TMP TMPDIR TEMP CI
  LC_(?:ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME) XDG_(?:CONFIG_DIRS|DATA_DIRS|RUNTIME_DIR)
  (?:NODE_|PYTHON|GO|CLASS|MAN|C|GEM_|PKG_CONFIG_|CMAKE_PREFIX_|PLAYWRIGHT_BROWSERS_)PATH
  (?:LD_|DYLD_)?LIBRARY_PATH C(?:PLUS)?_INCLUDE_PATH VIRTUAL_ENV CONDA_PREFIX GOROOT NVM_DIR
  SYSTEMROOT COMSPEC PATHEXT (?:LOCAL)?APPDATA`);
/** Each toolchain has its own, such as JAVA_HOME. One passes only if it is a folder's path. */
const HOMES = /^\w+HOME$/i;
const SECRET_WORDS = /TOKEN|SECRET|KEY|PASS|CRED|AUTH|VAULT|GNUPG/i;

/** The variables of this process that a command may have. */
export function inheritedVariables(): Record<string, string | undefined> {
  const passes = ([name, value = ""]: [string, string | undefined]) =>
    !/:\/\/[^/]*@/.test(value) &&
    (BY_NAME.test(name) || (HOMES.test(name) && !SECRET_WORDS.test(name) && isAbsolute(value)));
  return Object.fromEntries(Object.entries(process.env).filter(passes));
}

/** Git goes on with the text that it proposed, as a merge or a rebase needs. An empty message ends a commit. */
const KEEP_TEXT = "echo >&2 There is no editor here, so this file stays as it is:";

/**
 * Nobody sits at a command's terminal, so no editor, pager or prompt may wait. A program's own variable
 * comes before the user's settings, and EDITOR and PAGER after them: https://git-scm.com/docs/git-var
 */
export const UNATTENDED = {
  TERM: "dumb",
  GIT_EDITOR: KEEP_TEXT,
  GIT_SEQUENCE_EDITOR: KEEP_TEXT,
  GIT_TERMINAL_PROMPT: "0",
  EDITOR: "false",
  VISUAL: "false",
  GH_EDITOR: "false",
  HGEDITOR: "false",
  SVN_EDITOR: "false",
  PAGER: "cat",
  GIT_PAGER: "cat",
  GH_PAGER: "cat",
  MANPAGER: "cat",
};
