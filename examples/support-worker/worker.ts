import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import type { Store } from "victor-edge";
import { AppObject, createObjectApp, sendSignal } from "victor-edge/workers";
import * as z from "zod";
import { type Env, supportAgent } from "./agent.ts";

/** Each conversation is a Durable Object of this class. */
export class Threads extends AppObject<Env> {
  objects = this.env.THREADS;

  create(store: Store) {
    return { agent: supportAgent(this.env, store) };
  }
}

/** Put your own sign-in here. */
async function auth(request: Request, env: Env) {
  const user = await env.DB.prepare("SELECT name, role FROM users WHERE 'Bearer ' || token = ?")
    .bind(request.headers.get("authorization") ?? "")
    .first<{ name: string; role: string }>();
  return user ? { owner: user.name, staff: user.role === "staff" } : undefined;
}

const Payment = z.object({ id: z.string(), order: z.int(), status: z.enum(["paid", "failed"]) });

/** Stores an event, unless it is a repeat, and returns the conversation that it is for. */
async function record({ id, order, status }: z.infer<typeof Payment>, db: D1Database) {
  await db.batch([
    db
      .prepare(
        "UPDATE refunds SET status = ? WHERE order_id = ? AND status != 'paid' AND ? NOT IN (SELECT id FROM payment_events)",
      )
      .bind(status, order, id),
    db
      .prepare(
        "INSERT OR IGNORE INTO payment_events SELECT ?, customer, thread FROM refunds JOIN orders ON id = order_id WHERE id = ?",
      )
      .bind(id, order),
  ]);
  return db
    .prepare("SELECT owner, thread FROM payment_events WHERE id = ?")
    .bind(id)
    .first<{ owner: string; thread: string }>();
}

export default new Hono<{ Bindings: Env }>()
  .route("/agent", createObjectApp({ objects: (env: Env) => env.THREADS, auth, maxBodyBytes: 100_000 }))

  .use("/payments", (c, next) => bearerAuth<{ Bindings: Env }>({ token: c.env.WEBHOOK_SECRET })(c, next))
  // A payment service sends an event again until it gets a 2xx. Its id makes it count once.
  .post("/payments", async (c) => {
    const { data, error } = Payment.safeParse(await c.req.json().catch(() => null));
    if (error) return c.text(z.prettifyError(error), 400);
    const refund = await record(data, c.env.DB);
    if (!refund) return c.text(`No refund was requested for order ${data.order}.`, 404);
    await sendSignal(c.env.THREADS, {
      ...refund,
      name: `refund ${data.order}`,
      value: data.status,
      key: data.id,
    }).catch(
      // The customer may have deleted the conversation.
      (failure) => failure.code === "thread_not_found" || Promise.reject(failure),
    );
    return c.body(null, 204);
  });
