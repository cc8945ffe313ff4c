import { expect, test } from "vitest";
import { closeCall } from "./call-fragments.js";

test.each(["save", "functions.save", "save<|channel|>commentary", "functions.save <|constrain|>json"])(
  "a server's name %s is the tool's",
  (name) => {
    expect(closeCall({ index: 0, id: "1", name, args: "{}" })).toMatchObject([{ name: "save" }]);
  },
);
