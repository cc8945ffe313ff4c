/** The slowest tests would take CI past its time, so they need THOROUGH=1. docs/reference/architecture.md lists them. */
export const THOROUGH = process.env.THOROUGH === "1";
