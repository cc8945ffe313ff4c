// Files of credentials are kept from a model at the ports, so that no tool has to remember them.

import { latin1toString } from "@exodus/bytes/single-byte.js";
import { VictorError } from "../errors.js";
import { getOrCreate } from "../get-or-create.js";
import type { Files } from "../ports/files.js";
import type { PathLimits, Shell } from "../ports/shell.js";
import { limitedPorts, normalisedPath, pathMatcher } from "./path-limits.js";
import type { Workspace } from "./tool.js";

/** The lines of a .gitignore, with spaces between them. A later one overrules an earlier. */
const SECRET_FILES = `
  .env .env.* .env-* .env_* *.env .envrc .flaskenv .dev.vars .dev.vars.*
  .env~ *.key.bak *.key.old *.key~ *_rsa *_ed25519 deploy_key deploy-key **/config/secrets.yml terraform.tfvars
  id_rsa* id_dsa* id_ecdsa* id_ed25519* *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx
  *.pem !*cert*.pem !*chain.pem !ca.pem *key*.pem !*public*.pem **/.ssh/** **/.gnupg/**
  .npmrc .pypirc .netrc _netrc .pgpass .my.cnf .htpasswd .git-credentials .vault-token .s3cfg .boto
  **/.aws/** **/.azure/** **/.kube/** **/.config/gcloud/** **/.config/gh/hosts.yml **/.docker/config.json
  **/.cargo/credentials* **/.gem/credentials .dockercfg .terraformrc credentials.tfrc.json kubeconfig *.kubeconfig
  credentials.json .credentials.json *_credentials.json client_secret*.json service-account*.json
  service_account*.json serviceAccount*.json *-firebase-adminsdk-*.json **/.streamlit/secrets.toml
  *.tfstate *.tfstate.* **/.victor/*.db* **/.victor/*.yaml **/.victor/*.json
  **/.git/**/config **/.git/**/objects/**
  !*.pub !*.example !*.sample !*.template !*.dist !.env.example.* !example.env !sample.env
  !**/node_modules/** !**/site-packages/** !*/`;

/** The keys in installed packages are public ones, for their tests. Git's own folder needs other care. */
const NOT_SEARCHED = /(?:^|\/)(?:node_modules|site-packages|\.git)$/;
const WHY = "may hold credentials, so no tool reads or changes it";
const HOW_TO_LIFT = "Only the user can allow it, with the option secretFiles or VICTOR_SECRET_FILES.";
const NO_PATTERNS: readonly string[] = [];
const MAX_SEARCHED_CHARS = 10_000;

/** One object for each list, so that a sandbox can remember what it found for it. */
const limitsByList = /* @__PURE__ */ new WeakMap<object, PathLimits>();

export function secretLimits(secretFiles = NO_PATTERNS): PathLimits {
  if (!Array.isArray(secretFiles)) pathMatcher(secretFiles); // throws the usual advice
  return getOrCreate(limitsByList, secretFiles, () => {
    const namesPackages = secretFiles.some((pattern) => /node_modules|site-packages/.test(pattern));
    return {
      isHidden: pathMatcher([...SECRET_FILES.trim().split(/\s+/), ...secretFiles]),
      isReadOnly: () => false,
      isPassedOver: (folder) => (namesPackages ? /(?:^|\/)\.git$/ : NOT_SEARCHED).test(folder),
    };
  });
}

/**
 * Returns a copy of a workspace's `files` and `shell` on which files of credentials, such as `.env`, cannot
 * be read, replaced or removed. Their names are still listed, and new ones can be made. A shell keeps to this
 * only if it is `confined`. `secretFiles` changes the list, as the tool option of that name does.
 */
export function withoutSecrets<Ports extends Workspace>(
  ports: Ports,
  secretFiles?: readonly string[],
): Ports {
  const limits = secretLimits(secretFiles);
  const { shell } = limitedPorts({ shell: ports.shell }, limits);
  return {
    ...ports,
    files: ports.files && guardedFiles(ports.files, limits, secretFiles),
    shell: shell && explainingShell(shell, limits),
  };
}

/** A private key can have any name. Only a file of PEM blocks counts, and not code that quotes one. */
function isKeyFile(bytes: Uint8Array): boolean {
  return (
    latin1toString(bytes.subarray(0, 40)).trimStart().startsWith("-----BEGIN ") &&
    /^-----BEGIN [A-Z ]*PRIVATE KEY/m.test(latin1toString(bytes.subarray(0, MAX_SEARCHED_CHARS * 5)))
  );
}

function guardedFiles(files: Files, { isHidden }: PathLimits, secretFiles = NO_PATTERNS): Files {
  const refusal = (path: string) => new VictorError("secret_file", `"${path}" ${WHY}. ${HOW_TO_LIFT}`);
  async function read(path: string): Promise<Uint8Array> {
    const bytes = await files.read(await checked(path));
    const isAllowed = () => !pathMatcher(["*", "!*/", ...secretFiles])(normalisedPath(path));
    if (isKeyFile(bytes) && !isAllowed()) throw refusal(path);
    return bytes;
  }
  async function checked(path: string): Promise<string> {
    const isSecret = [normalisedPath(path), await files.resolve(path)].some(isHidden);
    if (isSecret && (await files.stat(path))?.kind === "file") throw refusal(path);
    return path;
  }
  async function removable(path: string): Promise<string> {
    const isFolder = (await files.stat(await checked(path)))?.kind === "directory";
    for (const { name, link } of isFolder ? await files.list(path) : [])
      if (!link) await removable(`${path}/${name}`);
    return path;
  }
  return {
    async resolve(path) {
      // Past a link called ".env", the name that marks the file would be lost.
      const resolved = await files.resolve(path);
      if (isHidden(normalisedPath(path)) && !isHidden(resolved)) await checked(path);
      return resolved;
    },
    stat: (path) => files.stat(path),
    list: (path) => files.list(path),
    makeDirectory: (path) => files.makeDirectory(path),
    read,
    write: async (path, data, options) => files.write(await checked(path), data, options),
    remove: async (path) => files.remove(await removable(path)),
  };
}

/** A program says only "Permission denied" of a file that is hidden from it. This adds the reason. */
function explainingShell(shell: Shell, { isHidden }: PathLimits): Shell {
  return {
    ...shell,
    async run(command, options) {
      const result = await shell.run(command, options);
      const complaints = result.stderr
        .slice(0, MAX_SEARCHED_CHARS)
        .split("\n")
        .filter((line) => /denied|no such file|off limits|read-only|busy|regular files/i.test(line));
      const words = (shell.confined && complaints.join(" ").match(/[\w./-]+/g)) || [];
      const named = words.find((word) => isHidden(normalisedPath(word)));
      if (!named) return result;
      const reason = `["${named}" ${WHY}. ${HOW_TO_LIFT}]\n`;
      options?.onOutput?.(reason, "stderr");
      return { ...result, stderr: result.stderr + reason };
    },
  };
}
