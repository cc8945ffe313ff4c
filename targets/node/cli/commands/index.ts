import type { Command } from "../flags.js";
import { allowCommand, listAllowances, removeAllowance } from "./allowed.js";
import { backup, restore } from "./backup.js";
import { chat } from "./chat.js";
import { doctor } from "./doctor.js";
import { erase, purge, remove } from "./erase.js";
import { evaluate, optimize } from "./evaluation.js";
import { init } from "./init.js";
import { addServer, listServers, removeServer } from "./mcp-servers.js";
import { models } from "./models.js";
import { providers } from "./providers.js";
import { pull } from "./pull.js";
import { resume } from "./resume.js";
import { run } from "./run.js";
import { index, search } from "./search.js";
import { acp, inspect, mcp, serve, tui, ui } from "./serve.js";
import { exportSession, importSession, list, show } from "./sessions.js";
import { handOverThread, listDevices, passphrase, sync } from "./sync.js";
import { resumeTeam, runTeam } from "./team.js";
import { tools, undo } from "./tools.js";
import { skills, verticals } from "./verticals.js";
import { history, render, resumeWorkflow, runWorkflow, validate } from "./workflow.js";

/** In the order of the help. A name of two words belongs to a group, whose `list` is its default. */
export const COMMANDS: Readonly<Record<string, Command>> = {
  run,
  chat,
  tui,
  ui,
  inspect,
  serve,
  mcp,
  "mcp add": addServer,
  "mcp list": listServers,
  "mcp remove": removeServer,
  acp,
  "sessions list": list,
  "sessions show": show,
  "sessions resume": resume,
  "sessions export": exportSession,
  "sessions import": importSession,
  "sessions delete": remove,
  "sessions erase": erase,
  "sessions purge": purge,
  "sessions hand-over": handOverThread,
  sync,
  devices: listDevices,
  backup,
  restore,
  passphrase,
  "workflow validate": validate,
  "workflow render": render,
  "workflow run": runWorkflow,
  "workflow resume": resumeWorkflow,
  "workflow history": history,
  "team run": runTeam,
  "team resume": resumeTeam,
  eval: evaluate,
  optimize,
  init,
  verticals,
  skills,
  tools,
  undo,
  "allowed list": listAllowances,
  "allowed add": allowCommand,
  "allowed remove": removeAllowance,
  index,
  search,
  models,
  providers,
  pull,
  doctor,
};
