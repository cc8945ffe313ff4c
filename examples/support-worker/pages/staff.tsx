import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { connect, promptOf, type WaitingThread } from "victor-edge/client";
import { useThread } from "victor-edge/react";
import { Messages } from "./messages.tsx";

const client = connect("/agent", { headers: { authorization: "Bearer demo-staff" } });

function Case({ owner, thread }: WaitingThread) {
  const { view, answer } = useThread(client, thread, { owner });
  const [reason, setReason] = useState("");
  return (
    <main>
      <div role="log" aria-label="Conversation">
        <Messages messages={view.messages} />
      </div>
      {view.interrupts.map(promptOf).map(({ interrupt: { id }, details }) => (
        <section key={id}>
          <h2>{details}</h2>
          <button type="button" onClick={() => answer(id, { approved: true })}>
            Approve
          </button>
          <button
            type="button"
            onClick={() => answer(id, { approved: false, reason: `Our staff did not approve it. ${reason}` })}
          >
            Decline
          </button>
          <input
            aria-label="Reason"
            placeholder="The reason, if you decline"
            onChange={({ target }) => setReason(target.value)}
          />
        </section>
      ))}
      <p role="status">{view.error?.message ?? (view.waits && "Approved. It waits for the bank.")}</p>
    </main>
  );
}

function Desk() {
  const [waiting, setWaiting] = useState<WaitingThread[]>();
  const [open, setOpen] = useState<WaitingThread>();
  useEffect(() => {
    const look = () => client.waiting().then(setWaiting, () => setWaiting(undefined));
    const timer = setInterval(look, 2000);
    void look();
    return () => clearInterval(timer);
  }, []);

  return (
    <>
      <nav aria-label="Refunds">
        <h1>Refunds to approve</h1>
        {!waiting?.length && <p>{waiting ? "None are waiting." : "Connecting…"}</p>}
        {waiting?.map((one) => (
          <button type="button" key={`${one.owner}/${one.thread}`} onClick={() => setOpen(one)}>
            {one.owner}: {one.title}
          </button>
        ))}
      </nav>
      {open && <Case key={`${open.owner}/${open.thread}`} {...open} />}
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(<Desk />);
