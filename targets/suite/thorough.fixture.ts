/** The slowest tests would take CI past its time. They are reported as skipped unless THOROUGH=1. */
export const THOROUGH = process.env.THOROUGH === "1";
