// A Worker that serves each kind of runnable from Durable Objects, under /v9. The header "user" signs in.
import { Hono } from "hono";
import { threeKinds } from "../../suite/kinds.fixture.js";
import { AppObject, createObjectApp } from "../index.js";

const authorize = ({ action, allowed }) => allowed || ["approve", "erase"].includes(action);

export class Threads extends AppObject {
  alarmMs = Number(this.env.ALARM_MS);
  objects = this.env.Threads;

  create(store) {
    const { agent, graph, team, payment } = threeKinds(store);
    return { agent, agents: { payment }, workflows: { graph }, teams: { team }, authorize, sync: true };
  }
}

const auth = ({ headers }) =>
  headers.has("user") && { owner: headers.get("user"), metadata: { customer: "Åsa" } };

export default new Hono().route("/v9", createObjectApp({ objects: (env) => env.Threads, auth }));
