// A Worker that passes /CLASS/NAME/ROUTE to a thread's object. Its tools and nodes call the test's server.
import { Agent } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { payingAgent } from "../suite/agents.fixture.js";
import { threeKinds, visit } from "../suite/kinds.fixture.js";
import { ThreadObject } from "./index.js";

abstract class Watched extends ThreadObject {
  alarmMs = 200;
  maxRecoveries = 2;

  async onEvent({ type, result }) {
    if (type === "stream_end") await visit(result.reason ?? result.status, { context: this.env, ...result });
  }
}

export class Chat extends Watched {
  create = (store) => threeKinds(store).agent;
}

export class Flow extends Watched {
  create = (store) => threeKinds(store).graph;
}

/** It has an alarm of its own, and its handler does not call ours. */
export class Patient extends ThreadObject {
  create = (store) => threeKinds(store).patient;

  async fetch(request) {
    const ms = new URL(request.url).searchParams.get("alarm");
    if (ms === null) return super.fetch(request);
    if (ms) await this.ctx.storage.setAlarm(Date.now() + Number(ms));
    return Response.json(await this.ctx.storage.getAlarm());
  }

  async alarm() {
    await visit("rang", { context: this.env, thread: "own-alarm" });
  }
}

export class Payment extends ThreadObject {
  create = (store) => payingAgent(store, "workerd");

  onEvent({ type }) {
    if (type === "tool_result") throw new Error("This hook is meant to fail.");
  }
}

export class Noisy extends ThreadObject {
  create(store) {
    return new Agent({ model: scriptedModel(() => "word ".repeat(12_000)), store });
  }
}

export class Forgetful extends ThreadObject {
  create = () => payingAgent(undefined, "workerd");
}

export class WithoutSqlite extends Payment {}

export default {
  fetch(request, env) {
    const [, kind, name] = new URL(request.url).pathname.split("/");
    return env[kind].getByName(name).fetch(request);
  },
};
