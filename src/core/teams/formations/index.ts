import type { FormationName } from "../options.js";
import type { Formation } from "../plan.js";
import { adaptive } from "./adaptive.js";
import { consensus } from "./consensus.js";
import { debate } from "./debate.js";
import { dynamicRouter } from "./dynamic-router.js";
import { ensemble } from "./ensemble.js";
import { groupChat } from "./group-chat.js";
import { handoff } from "./handoff.js";
import { hierarchical } from "./hierarchical.js";
import { multiLevelHierarchy } from "./multi-level.js";
import { parallel } from "./parallel.js";
import { pipeline } from "./pipeline.js";
import { reflection } from "./reflection.js";
import { sequential } from "./sequential.js";

export const FORMATIONS: Readonly<Record<FormationName, Formation>> = {
  sequential,
  parallel,
  hierarchical,
  pipeline,
  consensus,
  reflection,
  adaptive,
  dynamic_router: dynamicRouter,
  multi_level_hierarchy: multiLevelHierarchy,
  group_chat: groupChat,
  debate,
  handoff,
  ensemble,
};
