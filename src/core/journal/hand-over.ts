import { VictorError } from "../errors.js";

/** As the reason of an abort, it leaves a server's run open and its thread free, so that another server goes on with it. */
export class HandOver extends VictorError {
  constructor() {
    super(
      "events_lost",
      "This server is stopping, and the next one goes on with the run. Read the thread to get the whole reply.",
    );
  }
}

export const serverStopping = () =>
  new VictorError("unreachable", "This server is stopping. Try again.", { retryable: true });
