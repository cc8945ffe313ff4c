import { ulid } from "ulid";
import type { Store } from "../../../../src/core/ports/store.js";
import { Agents } from "../agents.js";
import { setupOf } from "../conversation.js";
import { rememberedModel } from "../data.js";
import type { Flags } from "../flags.js";
import { readConfig } from "../profiles.js";
import { bindingsOf } from "./editor.js";
import { Tui } from "./tui.js";

export async function runTui(store: Store, given: Flags): Promise<void> {
  const { thread = ulid() } = given;
  const keys = bindingsOf((await readConfig()).keys);
  const { metadata, isOld } = await setupOf(store, thread, given);
  const flags = { ...given, ...metadata };
  const agents = await Agents.open(store, flags, isOld ? await rememberedModel(flags, thread) : undefined);
  await agents.agentFor(); // any download shows its progress before the screen is ours
  const { model, approvals } = await agents.choices();
  const tui = new Tui(store, agents, flags, keys, {
    model: model[0] as string,
    approvals: approvals[0] as string,
    plan: !!flags.plan,
  });
  await tui.run(thread).finally(() => agents.close());
}
