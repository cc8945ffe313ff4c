import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { createMiddleware } from "hono/factory";
import { HTTPException } from "hono/http-exception";
import { validator } from "hono/validator";
import { type AgentResult, type AgentState, VictorError } from "victor-edge";
import * as z from "zod";
import { type Env, supportAgent } from "./agent.ts";

type App = { Bindings: Env; Variables: { user: string } };

const STATUSES: Record<string, 400 | 404 | 409> = {
  invalid_argument: 400,
  unknown_interrupt: 400,
  thread_not_found: 404,
  busy: 409,
  interrupt_closed: 409,
  thread_paused: 409,
};

/** Put your own sign-in here. */
const signedInAs = (role: "customer" | "staff") =>
  createMiddleware<App>(async (c, next) => {
    const user = await c.env.DB.prepare("SELECT name FROM users WHERE 'Bearer ' || token = ? AND role = ?")
      .bind(c.req.header("authorization") ?? "", role)
      .first<string>("name");
    if (!user) throw new HTTPException(401, { message: `Sign in as ${role}.` });
    c.set("user", user);
    await next();
  });

const body = <T>(schema: z.ZodType<T>) =>
  validator("json", (value) => {
    const { data, error } = schema.safeParse(value);
    if (error) throw new HTTPException(400, { message: z.prettifyError(error) });
    return data;
  });

const forCustomer = ({ status, text }: AgentResult | AgentState) => ({
  status,
  text: status === "paused" ? "Your refund is waiting for approval." : text,
});

const Message = z.object({ message: z.string() });
const Decision = z.object({
  thread: z.string(),
  id: z.string(),
  approved: z.boolean(),
  reason: z.string().optional(),
});

export default new Hono<App>()
  .use(bodyLimit({ maxSize: 100_000 }))

  .post("/chat", signedInAs("customer"), body(Message), async (c) => {
    const agent = await supportAgent(c.env);
    const result = await agent.run(c.req.valid("json").message, {
      thread: c.var.user,
      owner: c.var.user,
      metadata: { customer: c.var.user },
      context: c.env,
      key: c.req.header("idempotency-key"),
    });
    return c.json(forCustomer(result));
  })

  .get("/chat", signedInAs("customer"), async (c) => {
    const agent = await supportAgent(c.env);
    return c.json(forCustomer(await agent.state(c.var.user)));
  })

  .get("/approvals", signedInAs("staff"), async (c) => {
    const agent = await supportAgent(c.env);
    const paused = await agent.store.list({ status: "paused", limit: 20 });
    const states = await Promise.all(paused.map(({ thread }) => agent.state(thread)));
    return c.json(
      states.flatMap(({ thread, interrupts }) => interrupts.map((asked) => ({ thread, ...asked }))),
    );
  })

  .post("/approvals", signedInAs("staff"), body(Decision), async (c) => {
    const { thread, id, ...decision } = c.req.valid("json");
    const agent = await supportAgent(c.env);
    const answers = { [id]: { ...decision, by: c.var.user } };
    return c.json(forCustomer(await agent.resume(thread, answers, { context: c.env })));
  })

  .onError((error, c) => {
    if (error instanceof HTTPException) return c.json({ error: error.message }, error.status);
    const status = error instanceof VictorError && STATUSES[error.code];
    if (status) return c.json({ error: error.code }, status);
    console.error(error);
    return c.json({ error: "Something went wrong. Try again." }, 500);
  });
