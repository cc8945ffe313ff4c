import { createRoot } from "react-dom/client";
import { openApp } from "./notes/app.ts";
import { explain } from "./notes/errors.ts";
import { Page } from "./ui/page.tsx";

const root = createRoot(document.getElementById("app") as HTMLElement);

openApp().then(
  (app) => root.render(<Page app={app} />),
  (error) =>
    root.render(
      <main className="empty">
        <h1>Your notes cannot be opened</h1>
        <p role="alert">{explain(error)}</p>
      </main>,
    ),
);
