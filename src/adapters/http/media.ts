import { invalidArgument } from "../../core/errors.js";
import type { MediaPart } from "../../core/ports/message.js";

/** An attachment of a chat client. Only its bytes are taken, since a model's server would fetch any other URL for it. */
export function mediaOf(url: string, name?: string): MediaPart {
  const [start, mediaType] = /^data:([\w.+-]+\/[\w.+-]+);base64,/.exec(url) ?? [];
  if (!start || !mediaType) throw invalidArgument('Send an image or a file as a "data:" URL in base64.');
  return {
    type: mediaType.startsWith("image/") ? "image" : "file",
    mediaType,
    data: url.slice(start.length),
    name,
  };
}
