// The token that the server made is kept for every tab of this address. One that was typed may be good
// for years, and for whoever listens on this port next, so it is kept for its tab alone.
const KEY = "token";

export const storedToken = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

/** The whole address that the server printed will do too. */
export function keepTypedToken(typed: string): void {
  sessionStorage.setItem(KEY, typed.replace(/^.*#token=|[^ -~]/g, "").trim());
}

/** Moves a token out of the address, and says whether there was one. No request carries that part of an address. */
export function takeTokenFromAddress(): boolean {
  const token = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!token) return false;
  localStorage.setItem(KEY, token);
  sessionStorage.removeItem(KEY);
  history.replaceState(null, "", location.pathname);
  return true;
}
