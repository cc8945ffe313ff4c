// What a bundler can put in place of `node:zlib`, which just-bash imports even in its build for browsers.

function unavailable(): never {
  throw new Error("compression is not available in this shell");
}

export const constants = {};
export const gzipSync = unavailable;
export const gunzipSync = unavailable;
