#!/usr/bin/env node
import { dispatch } from "./dispatch.js";
import { report } from "./exit.js";
import { watchSignals } from "./signals.js";
import { flush } from "./terminal.js";

watchSignals();
const code = await dispatch(process.argv.slice(2)).catch(report);
await flush();
// An open stdin or an engine's threads would otherwise keep the process alive.
process.exit(code);
