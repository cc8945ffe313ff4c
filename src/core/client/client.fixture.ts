import { connect } from "../../client.js";

export const SOON = { timeout: 30_000, interval: 5 };

export const clientOf = (app, headers = {}) =>
  connect("http://localhost", { headers, fetch: (url, init) => app.request(url, init) });

export const saidIn = ({ messages }) =>
  messages.flatMap(({ parts }) => parts.flatMap(({ type, text }) => (type === "text" ? text : [])));
