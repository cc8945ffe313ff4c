import { connect } from "../../src/core/client/connect.js";
import { byId } from "./dom.js";
import { keepTypedToken, storedToken } from "./token.js";

/** As `fetch`, with the token. It asks for that if the server wants another. */
export async function signedFetch(path: string, init: RequestInit = {}): Promise<Response> {
  const [token, headers] = [storedToken(), new Headers(init.headers)];
  if (token) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(path, { ...init, headers });
  if (response.status !== 401) return response;
  if (token === storedToken()) await askForToken();
  return signedFetch(path, init);
}

function askForToken(): Promise<void> {
  const dialog = byId<HTMLDialogElement>("sign-in");
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => {
    const keep = () => resolve(keepTypedToken(byId<HTMLInputElement>("token").value));
    dialog.addEventListener("close", keep, { once: true });
  });
}

// Another tab has been opened with the address of a restarted server.
addEventListener("storage", ({ key, newValue }) => {
  if (key !== "token" || !newValue) return;
  byId<HTMLInputElement>("token").value = newValue;
  byId<HTMLDialogElement>("sign-in").close();
});

export const client = connect(".", { fetch: signedFetch });
