import type { ServerSettings } from "./settings.js";

const NAME_OF_SECRET = /auth|key|token|secret|password|cookie/i;
/** A shorter value is a setting, such as "true", and would be found in ordinary text. */
const MIN_CHARS = 8;

/** A server's credentials, to take them out of what it says. That goes to the journal and the model. */
export class Secrets {
  readonly #sent: Set<string>;
  readonly #variables: string[];

  constructor({ headers, env, oauth }: ServerSettings) {
    const credentials = secretsAmong(headers).map((value) => value.trim().replace(/^\w+ +/, ""));
    this.#sent = new Set([...credentials, oauth?.clientSecret ?? ""]);
    this.#variables = secretsAmong(env);
  }

  noteTokens(tokens?: { access_token: string; refresh_token?: string }): void {
    this.#sent.add(tokens?.access_token ?? "").add(tokens?.refresh_token ?? "");
  }

  hiddenInError(text: string): string {
    return hidden(text, [...this.#sent, ...this.#variables]);
  }

  /** A program's variables stay, since one such as PROJECT_KEY may be no secret and part of the answer. */
  hiddenInResult<Result>(result: Result): Result {
    const secrets = [...this.#sent];
    return JSON.parse(JSON.stringify(result), (_, value) =>
      typeof value === "string" ? hidden(value, secrets) : value,
    );
  }
}

function secretsAmong(values: Record<string, string> = {}): string[] {
  return Object.entries(values).flatMap(([name, value]) => (NAME_OF_SECRET.test(name) ? value : []));
}

function hidden(text: string, secrets: string[]): string {
  return secrets
    .filter(({ length }) => length >= MIN_CHARS)
    .reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);
}
