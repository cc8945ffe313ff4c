// A hub for the notes to sync through. It gets them only encrypted.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { serve } from "@hono/node-server";
import { openStore } from "victor-edge/node";
import { createApp } from "victor-edge/server";

const { PORT = "8787", HOST = "127.0.0.1", APP_ORIGIN = "http://localhost:4173" } = process.env;

mkdirSync("hub-data", { recursive: true, mode: 0o700 });
if (!existsSync("hub-data/token")) writeFileSync("hub-data/token", randomBytes(16).toString("hex"));
const token = readFileSync("hub-data/token", "utf8").trim();

const store = await openStore("hub-data/hub.db");
const app = createApp({ store, sync: true, token, allowedOrigins: APP_ORIGIN.split(",") });

serve({ fetch: app.fetch, hostname: HOST, port: Number(PORT) }, ({ port }) => {
  console.log(`Hub address: http://${HOST}:${port}\nToken: ${token}\nFor the app at: ${APP_ORIGIN}`);
});
