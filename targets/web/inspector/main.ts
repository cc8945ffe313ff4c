// The inspector's page. The part of its address after "#" says which screen it shows.
import { byId, h } from "../dom.js";
import { takeTokenFromAddress } from "../token.js";
import { compareScreen } from "./compare.js";
import { figuresScreen } from "./figures.js";
import { inboxScreen } from "./inbox.js";
import { listScreen } from "./list.js";
import { attempt, type Screen, showProblem } from "./screen.js";
import { threadScreen } from "./thread.js";

let leaving = new AbortController();

function screenFor(name: string, id: string | undefined): Screen {
  if (name === "inbox") return inboxScreen;
  if (name === "figures") return figuresScreen;
  if (!id) return listScreen;
  return name === "compare" ? compareScreen : threadScreen;
}

function show(): void {
  takeTokenFromAddress();
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [, name = "threads", id, query] = /^#\/(\w+)(?:\/([^?]+))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  for (const link of document.querySelectorAll<HTMLAnchorElement>("nav a"))
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  const root = h("div");
  byId("screen").replaceChildren(root);
  showProblem(undefined);
  void attempt(
    async () =>
      screenFor(
        name,
        id,
      )({ root, signal, id: decodeURIComponent(id ?? ""), query: new URLSearchParams(query) }),
    signal,
  );
}

addEventListener("hashchange", show);
show();
