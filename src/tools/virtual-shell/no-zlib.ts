// What a bundler can put in place of `node:zlib`, which just-bash imports even in its build for browsers.

function unavailable(): never {
  throw new Error("compression is not available in this shell");
}

/**
 * An empty stand-in for the `constants` of `node:zlib`, so that the virtual shell can be bundled for a
 * browser or a Worker.
 */
export const constants = {};
/** A stand-in for `gzipSync` of `node:zlib`. It always throws, since this build cannot compress. */
export const gzipSync = unavailable;
/** A stand-in for `gunzipSync` of `node:zlib`. It always throws, since this build cannot decompress. */
export const gunzipSync = unavailable;
