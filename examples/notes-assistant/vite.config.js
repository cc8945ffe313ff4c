import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes the service worker, with the list of the files that it keeps for use offline. */
const offline = {
  name: "offline",
  writeBundle({ dir }) {
    const files = readdirSync(dir, { recursive: true })
      .filter((name) => statSync(join(dir, name)).isFile())
      .map((name) => name.replaceAll("\\", "/"));
    const digest = createHash("sha256");
    for (const name of files) digest.update(readFileSync(join(dir, name)));
    const addresses = files.map((name) => (name === "index.html" ? "./" : name));
    const build = JSON.stringify({ version: digest.digest("hex"), files: addresses });
    const code = readFileSync(new URL("offline.js", import.meta.url), "utf8");
    writeFileSync(join(dir, "offline.js"), `const BUILD = ${build};\n${code}`);
  },
};

export default {
  base: "./",
  plugins: [offline],
  worker: { format: "es" },
  build: { chunkSizeWarningLimit: 1500 },
};
