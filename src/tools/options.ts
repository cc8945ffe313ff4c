import { checkCounts } from "../core/errors.js";

export interface ToolOptions {
  /** Pauses the run before each write and each command, with a diff or the command as the preview. */
  needsApproval?: boolean;
  /** About how long one result may be. The default, 4,000, is a quarter of a 4,096-token window. */
  maxOutputChars?: number;
}

export type Settings = Required<ToolOptions>;

export function settingsOf({ needsApproval = false, maxOutputChars = 4000 }: ToolOptions): Settings {
  checkCounts(500, { maxOutputChars });
  return { needsApproval, maxOutputChars };
}
