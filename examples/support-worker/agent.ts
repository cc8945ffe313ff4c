import { Agent, type RunContext, tool } from "victor-edge";
import { llamacpp } from "victor-edge/providers";
import { openStore } from "victor-edge/workers";
import * as z from "zod";

export interface Env {
  DB: D1Database;
  MODEL: string;
  MODEL_URL: string;
}

/** The customer is in `metadata`, which the model cannot set and which is still there when staff approve. */
type Customer = { customer: string };
type Context = RunContext<Env, Customer>;

const input = z.object({ order: z.int().describe("The order's number") });

async function findOrder(id: number, { context, metadata }: Context) {
  const order = await context.DB.prepare(
    "SELECT item, price, status FROM orders WHERE id = ? AND customer = ?",
  )
    .bind(id, metadata.customer)
    .first<{ item: string; price: string; status: string }>();
  if (!order) throw new Error(`This customer has no order ${id}.`);
  return order;
}

const getOrder = tool({
  name: "get_order",
  description: "Look up the item, price and status of an order",
  input,
  effects: ["read"],
  execute: ({ order }, ctx: Context) => findOrder(order, ctx),
});

const refundOrder = tool({
  name: "refund_order",
  description: "Refund an order",
  input,
  needsApproval: true,
  idempotent: true,
  async preview({ order }, ctx: Context) {
    const { item, price, status } = await findOrder(order, ctx);
    if (status === "refunded") throw new Error(`Order ${order} is already refunded.`);
    return `Refund ${price} to ${ctx.metadata.customer} for the ${item}`;
  },
  async execute({ order }, ctx: Context) {
    const { price } = await findOrder(order, ctx);
    // A payment service would take ctx.callId as its idempotency key.
    await ctx.context.DB.prepare("UPDATE orders SET status = 'refunded' WHERE id = ?").bind(order).run();
    return `Refunded ${price}.`;
  },
});

export async function supportAgent(env: Env) {
  return new Agent<Env, Customer>({
    model: llamacpp(env.MODEL, { baseURL: env.MODEL_URL }),
    system: "You are a shop's support agent. Use the tools for anything about an order, and answer briefly.",
    tools: [getOrder, refundOrder],
    store: await openStore(env.DB),
    temperature: 0,
    maxSteps: 5,
  });
}
