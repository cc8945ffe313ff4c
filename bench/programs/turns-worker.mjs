import { DurableObject } from "cloudflare:workers";
import { openStore } from "../../dist/targets/workers/index.js";
import { TURNS } from "./turns.mjs";

export class Thread extends DurableObject {
  async fetch(request) {
    const { subject, from, to, holdMb = 0 } = await request.json();
    // For the control, which shows that the heap's limit is in force. A number in an array takes 8 bytes.
    const held = Array.from({ length: holdMb }, () => new Array(125_000).fill(0.5));
    let done = 0;
    for (let turn = from; turn < to; turn++)
      if ((await TURNS[subject](await openStore(this.ctx), turn)).status === "done") done++;
    return Response.json({ done, held: held.length });
  }
}

export default { fetch: (request, { THREAD }) => THREAD.getByName("t").fetch(request) };
