import { benchmark } from "./benchmark/index.js";
import { classification } from "./classification/index.js";
import { coding } from "./coding/index.js";
import { dataAnalysis } from "./data/index.js";
import { devops } from "./devops/index.js";
import { iac } from "./iac/index.js";
import { rag } from "./rag/index.js";
import { research } from "./research/index.js";
import { security } from "./security/index.js";
import type { Vertical } from "./vertical.js";

export type { Plugin, PluginCommand } from "./plugin.js";
export { parseSkill, readSkills, type Skill, skills } from "./skills.js";
export { harnessOf, type Kit, type OpenVertical, openVertical, type Vertical } from "./vertical.js";
export { benchmark, classification, coding, dataAnalysis, devops, iac, rag, research, security };

/** All the built-in verticals. Later versions may add to the list. */
export const verticals: readonly Vertical[] = [
  coding,
  devops,
  rag,
  dataAnalysis,
  research,
  security,
  iac,
  classification,
  benchmark,
];
