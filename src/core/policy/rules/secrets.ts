/** Credentials whose shape gives them away, by what they are. Pass the values to `redact` or `blockPattern`. */
export const SECRET_PATTERNS: Readonly<Record<string, RegExp>> = {
  // Up to the end of the text if need be, so that a stream is held back until the key is whole.
  "private key": /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/,
  "AWS access key": /\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/,
  "GitHub token": /\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,})/,
  "API key": /\b(?:sk-[\w-]{20,}|[sr]k_live_\w{16,}|hf_[A-Za-z]{30,}|AIza[\w-]{35})/,
  "Slack token": /\bxox[abprs]-[\w-]{10,}/,
  "JSON web token": /(?<![\w-])eyJ[\w-]{17,}(?:\.[\w-]*){0,2}/,
  "password in a URL": /(?<=:\/\/[^\s:/@]{1,40}:)[^\s/@]{1,80}(?=@)/,
};
