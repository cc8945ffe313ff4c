#!/usr/bin/env node
import { dispatch } from "./dispatch.js";
import { report } from "./exit.js";
import { exit, watchSignals } from "./signals.js";
import { flush } from "./terminal.js";

watchSignals();
const code = await dispatch(process.argv.slice(2)).catch(report);
await flush();
exit(code);
