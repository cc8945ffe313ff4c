/**
 * Regular expressions for common kinds of credentials, such as API keys and private keys. Pass
 * `Object.values(SECRET_PATTERNS)` to `redact` or `blockPattern`.
 */
export const SECRET_PATTERNS: Readonly<Record<string, RegExp>> = {
  // The header, each line or long run of base64 that follows closely, and the footer. An answer that only names the header goes on.
  "private key":
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s+[A-Za-z\d+/=]+(?=[\r\n])|(?:(?!-----END)[\s\S]){0,70}?[A-Za-z\d+/]{20,}=*)*(?:[\s\S]{0,50}?-----END [A-Z ]{0,20}PRIVATE KEY-----|\s*[A-Za-z\d+/=]*$)?/,
  "AWS access key": /\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/,
  "GitHub token": /\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,})/,
  "API key": /\b(?:sk-[\w-]{20,}|[sr]k_live_\w{16,}|hf_[A-Za-z]{30,}|AIza[\w-]{35})/,
  "Slack token": /\bxox[abprs]-[\w-]{10,}/,
  "JSON web token": /(?<![\w-])eyJ[\w-]{17,}(?:\.[\w-]*){0,2}/,
  "password in a URL": /(?<=:\/\/[^\s:/@]{1,40}:)[^\s/@]{1,80}(?=@)/,
};
