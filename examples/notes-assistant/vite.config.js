import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes the service worker, with the list of the files that it keeps for use offline. */
const offline = {
  name: "offline",
  writeBundle({ dir }) {
    const files = ["./", ...readdirSync(join(dir, "assets")).map((name) => `assets/${name}`)];
    const code = readFileSync(new URL("offline.js", import.meta.url), "utf8");
    writeFileSync(join(dir, "offline.js"), `const FILES = ${JSON.stringify(files)};\n${code}`);
  },
};

export default { base: "./", plugins: [offline], worker: { format: "es" } };
