import { isPlainObject, type JsonObject } from "../../../core/json.js";
import type { Part } from "../../../core/ports/message.js";

/** A model as its own data knows it. A signature is good only for the model that made it. */
export interface Owner {
  provider: string;
  id: string;
}

/** What `owner` left on a part to be sent back to it. */
export function ownData<Data = JsonObject>(part: Part, { provider, id }: Owner): Data | undefined {
  const data = part.providerData?.[provider];
  return isPlainObject(data) && data.model === id ? (data as Data) : undefined;
}

export function withOwnData<Kind extends Part>(part: Kind, owner: Owner, data: JsonObject): Kind {
  return {
    ...part,
    providerData: { [owner.provider]: { model: owner.id, ...ownData<JsonObject>(part, owner), ...data } },
  };
}
