import { every } from "../../core/time.js";

/** Proxies close a connection that is silent for a minute, as one is during a long prefill. */
const HEARTBEAT_MS = 15_000;

export const frame = (data: unknown, id?: string) =>
  `${id ? `id: ${id}\n` : ""}data: ${JSON.stringify(data)}\n\n`;
export const DONE = "data: [DONE]\n\n";

/** Sends frames as fast as the client reads them. `onLeave` hears of a client that left before the end. */
export function sseResponse(
  frames: AsyncIterator<string>,
  headers: Record<string, string> = {},
  onLeave?: () => void,
): Response {
  const encoder = new TextEncoder();
  let stopHeartbeat = () => {};
  let hasLeft = false;
  const body = new ReadableStream({
    async pull(controller) {
      stopHeartbeat = every(HEARTBEAT_MS, () => {
        if (Number(controller.desiredSize) > 0) controller.enqueue(encoder.encode(":\n\n"));
      });
      const { done, value } = await frames.next().finally(stopHeartbeat);
      if (hasLeft) return;
      if (done) controller.close();
      else controller.enqueue(encoder.encode(value));
    },
    cancel() {
      hasLeft = true;
      stopHeartbeat();
      onLeave?.();
    },
  });
  return new Response(body, {
    headers: {
      "content-type": "text/event-stream",
      "cache-control": "no-store",
      "x-accel-buffering": "no",
      ...headers,
    },
  });
}
