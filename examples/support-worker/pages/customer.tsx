import { type FormEvent, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { connect, type ListedThread } from "victor-edge/client";
import { type UsedThread, useThread } from "victor-edge/react";
import { Messages } from "./messages.tsx";

// The demo's sign-in. Add ?user=bob to be another customer.
const user = new URLSearchParams(location.search).get("user") ?? "alice";
const client = connect("/agent", { headers: { authorization: `Bearer demo-${user}` } });

function statusOf({ view, isOffline }: UsedThread): string {
  if (isOffline) return "The shop cannot be reached. Trying again…";
  if (view.interrupts.length) return "A member of our staff is looking at your refund.";
  if (view.waits) return "Your refund is approved. We are waiting for the bank.";
  if (view.reason === "budget") return "You have reached today's limit. Please come back tomorrow.";
  if (view.error) return "Something went wrong.";
  return view.status === "running" ? "Writing…" : "";
}

function Conversation({ id, onTitle }: { id: string; onTitle(): void }) {
  const thread = useThread(client, id);
  const { view, title, sending, send, retry } = thread;
  const [draft, setDraft] = useState("");
  const isBusy = view.status === "running" || view.status === "paused" || sending !== undefined;
  useEffect(() => void (title && onTitle()), [title, onTitle]);

  function submit(event: FormEvent) {
    event.preventDefault();
    if (isBusy || !draft.trim()) return;
    setDraft("");
    send(draft).catch(() => setDraft(draft));
  }

  return (
    <main>
      <div role="log" aria-label="Conversation">
        <Messages messages={view.messages} />
        {sending && <p className="user sending">{sending}</p>}
      </div>
      <p role="status">{statusOf(thread)}</p>
      {view.status === "failed" && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
      <form onSubmit={submit}>
        <input
          aria-label="Message"
          placeholder="Ask about an order"
          value={draft}
          onChange={({ target }) => setDraft(target.value)}
        />
        <button type="submit" disabled={isBusy}>
          Send
        </button>
      </form>
    </main>
  );
}

function Support() {
  const [id, setId] = useState(location.hash.slice(1));
  const [threads, setThreads] = useState<ListedThread[]>([]);
  const [list] = useState(() => () => void client.threads().then(setThreads, () => {}));
  useEffect(() => {
    const follow = () => setId(location.hash.slice(1));
    list();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [list]);

  return (
    <>
      <nav aria-label="Conversations">
        <h1>Support</h1>
        <button type="button" onClick={begin}>
          New conversation
        </button>
        {threads.map(({ thread, title }) => (
          <a key={thread} href={`#${thread}`} aria-current={thread === id}>
            {title}
          </a>
        ))}
      </nav>
      <Conversation key={id} id={id} onTitle={list} />
    </>
  );
}

/** The thread's id is in the address, so a reload comes back to it. */
const begin = () => location.replace(`#${crypto.randomUUID()}`);

if (!location.hash) begin();
createRoot(document.getElementById("root") as HTMLElement).render(<Support />);
