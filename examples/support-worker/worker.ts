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

export default new Hono<{ Bindings: Env }>()
  .route("/agent", createObjectApp({ objects: (env: Env) => env.THREADS, auth, maxBodyBytes: 100_000 }))

  .use("/payments", (c, next) => bearerAuth<{ Bindings: Env }>({ token: c.env.WEBHOOK_SECRET })(c, next))
  // A payment service sends an event again until it gets a 2xx. The key makes it count once.
  .post("/payments", async (c) => {
    const { data, error } = Payment.safeParse(await c.req.json().catch(() => null));
    if (error) return c.text(z.prettifyError(error), 400);
    const refund = await c.env.DB.prepare(
      "UPDATE refunds SET status = ?1 WHERE order_id = ?2 RETURNING thread, (SELECT customer FROM orders WHERE id = ?2) AS owner",
    )
      .bind(data.status, data.order)
      .first<{ thread: string; owner: string }>();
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
