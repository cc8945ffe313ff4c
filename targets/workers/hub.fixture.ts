// A Worker that is nothing but a hub, on Durable Objects.
import { AppObject, createObjectApp } from "./index.js";

export class Threads extends AppObject {
  objects = this.env.Threads;
  create = () => ({ sync: true });
}

export default {
  fetch: (request, env) =>
    createObjectApp({ objects: () => env.Threads, token: env.TOKEN, allowedOrigins: [env.SITE] }).fetch(
      request,
      env,
    ),
};
