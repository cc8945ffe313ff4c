import { Agent, budget, type RunContext, type Store, tool } from "victor-edge";
import { llamacpp } from "victor-edge/providers";
import * as z from "zod";

export interface Env {
  DB: D1Database;
  THREADS: DurableObjectNamespace;
  MODEL: string;
  MODEL_URL: string;
  FOLLOW_UP_SECONDS: string;
  TOKENS_A_DAY: string;
  WEBHOOK_SECRET: string;
}

const DAY = 86_400_000;
const input = z.object({ order: z.int().describe("The order's number") });

/** The customer is the thread's owner, which comes from the sign-in and never from the model. */
async function findOrder(id: number, { context, owner }: RunContext<Env>) {
  const order = await context.DB.prepare(
    "SELECT item, price, status AS refund FROM orders LEFT JOIN refunds ON order_id = id WHERE id = ? AND customer = ?",
  )
    .bind(id, owner)
    .first<{ item: string; price: string; refund: string | null }>();
  if (!order) throw new Error(`This customer has no order ${id}.`);
  return order;
}

const getOrder = tool({
  name: "get_order",
  description: "Look up an order's item and price, and whether it is refunded",
  input,
  effects: ["read"],
  execute: ({ order }, ctx: RunContext<Env>) => findOrder(order, ctx),
});

/** Returns whether this call is the one that refunds the order. It is safe to repeat, and takes over from a refund that failed. */
async function requestRefund(order: number, { context, thread, callId }: RunContext<Env>) {
  // A thread is stored as "owner/id". The webhook needs the id.
  const id = thread.slice(thread.indexOf("/") + 1);
  await context.DB.prepare(
    `INSERT INTO refunds VALUES (?1, ?2, ?3, 'requested')
     ON CONFLICT DO UPDATE SET thread = ?2, call = ?3, status = 'requested' WHERE status = 'failed' AND call != ?3`,
  )
    .bind(order, id, callId)
    .run();
  const call = await context.DB.prepare("SELECT call FROM refunds WHERE order_id = ?")
    .bind(order)
    .first("call");
  if (call !== callId) return false;
  // Ask your payment service here, with callId as its idempotency key.
  return true;
}

const refundOrder = tool({
  name: "refund_order",
  description: "Refund an order",
  input,
  needsApproval: true,
  idempotent: true,
  async preview({ order }, ctx: RunContext<Env>) {
    const { item, price, refund } = await findOrder(order, ctx);
    if (refund && refund !== "failed")
      throw new Error(`Order ${order} has a refund already, which is ${refund}.`);
    return `Refund ${price} to ${ctx.owner} for the ${item}`;
  },
  // After a wait, this runs again from its first line. So the request is a step, which runs once.
  async execute({ order }, ctx: RunContext<Env>) {
    const { price } = await findOrder(order, ctx);
    if (!(await ctx.step("request", () => requestRefund(order, ctx))))
      return `Order ${order} has a refund already.`;

    const status = await ctx.waitFor(`refund ${order}`, { timeoutMs: 3 * DAY });
    if (!status) return "The refund is requested, but the bank has not confirmed it.";
    if (status !== "paid") return "The bank could not pay the refund. It can be asked for again.";
    await ctx.schedule(
      Number(ctx.context.FOLLOW_UP_SECONDS) * 1000,
      `Ask the customer whether the refund for order ${order} has arrived. Use no tool.`,
    );
    return `Refunded ${price}.`;
  },
});

export function supportAgent(env: Env, store: Store) {
  return new Agent<Env>({
    model: llamacpp(env.MODEL, { baseURL: env.MODEL_URL }),
    system: "You are a shop's support agent. Use the tools for anything about an order, and answer briefly.",
    tools: [getOrder, refundOrder],
    use: [budget({ key: ({ owner }) => `${owner}`, per: "day", tokens: Number(env.TOKENS_A_DAY) })],
    store,
    temperature: 0,
    maxSteps: 5,
    maxOutputTokens: 300,
  });
}
