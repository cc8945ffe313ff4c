// While a thread rests, its clients wait on WebSockets that let the object hibernate. A socket carries nothing. It is
// closed when the thread changes, and the client then asks as it always does, so it needs no sign-in of its own.
import type { ObjectId } from "../shared/namespace.js";

const TAG = "victor";
/** A ticket's client connects at once. */
const TICKET_MS = 30_000;
export const SOCKET_PATH = "/sockets/";

export interface ObjectSocket {
  accept(): void;
  close(code?: number): void;
}

/** What is used of a Durable Object's `ctx` for its sockets. */
export interface SocketState {
  readonly id: ObjectId;
  acceptWebSocket(socket: never, tags: string[]): void;
  getWebSockets(tag: string): ObjectSocket[];
}

declare const WebSocketPair: new () => [ObjectSocket, ObjectSocket];

export class Sockets {
  /** When each was given, since the last change. */
  readonly #tickets = new Map<string, number>();

  constructor(private readonly ctx: SocketState) {}

  /** It begins with the object's id, by which the Worker finds the object. */
  ticket(): string {
    for (const [old, at] of this.#tickets) if (at < Date.now() - TICKET_MS) this.#tickets.delete(old);
    const ticket = `${this.ctx.id}.${crypto.randomUUID()}`;
    this.#tickets.set(ticket, Date.now());
    return ticket;
  }

  /** A socket whose ticket is from before the last change, or unknown, is closed at once. */
  accept(ticket: string): Response {
    const { 0: client, 1: server } = new WebSocketPair();
    if (this.#tickets.delete(ticket)) this.ctx.acceptWebSocket(server as never, [TAG]);
    else {
      server.accept();
      server.close(1000);
    }
    return new Response(null, { status: 101, webSocket: client } as ResponseInit);
  }

  closeAll(): void {
    this.#tickets.clear();
    for (const socket of this.ctx.getWebSockets(TAG)) closeSocket(socket);
  }
}

export function closeSocket(socket: ObjectSocket): void {
  try {
    socket.close(1000);
  } catch {
    // It is closing already.
  }
}
