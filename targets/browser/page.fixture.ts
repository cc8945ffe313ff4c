// Puts the library on the page's global object, for the functions that tests evaluate there.
import * as providers from "../../src/adapters/providers/index.js";
import * as core from "../../src/index.js";
import * as testing from "../../src/testing/index.js";
import * as browser from "./index.js";
import { refundAgent } from "./refund.fixture.js";

/** What `work` rejects with, as data that can leave the page. */
const failureOf = (work) =>
  work.then(
    () => "no error",
    ({ code, message }) => ({ code, message }),
  );

Object.assign(globalThis, core, providers, testing, browser, { failureOf, refundAgent });
