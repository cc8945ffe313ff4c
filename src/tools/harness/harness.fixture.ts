import { wrapModel } from "../../core/ports/model.js";
import { scriptedModel } from "../../testing/index.js";

/** Before each change, the harness asks how a reply would begin. This answers that outside the model's script. */
export const promising = (model, start = "OK, I will") =>
  wrapModel(model, (request, call) =>
    (request.system?.startsWith("Begin a reply") ? scriptedModel([`"${start}"`]) : model).generate(
      request,
      call,
    ),
  );
