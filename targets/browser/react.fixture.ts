// A React page on an agent in the page itself, whose threads are in OPFS.
import { createElement as h, StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";
import { connect } from "../../src/client.js";
import { call, resultsIn } from "../../src/core/agent/agent.fixture.js";
import { saidIn } from "../../src/core/client/client.fixture.js";
import { Agent, tool } from "../../src/index.js";
import { useThread } from "../../src/react.js";
import { scriptedModel } from "../../src/testing/index.js";
import { openStore } from "./index.js";

const pick = tool({ name: "pick", description: "" });
const model = scriptedModel((request, { onDelta }) => {
  const [{ text }] = request.messages.at(-1).parts;
  if (text === "Pick") return call("pick");
  if (text !== "Hang" || sessionStorage.hasHung)
    return `Got ${text === "Hang" ? "over it" : resultsIn(request).at(-1)}`;
  sessionStorage.hasHung = true;
  onDelta("content", "Half");
  return new Promise(() => {});
});
const client = connect(new Agent({ model, tools: [pick], store: await openStore("react") }));

function Chat() {
  const [colour, setColour] = useState("red");
  const execute = () => {
    localStorage.picks = Number(localStorage.picks ?? 0) + 1;
    return colour;
  };
  const { view, send } = useThread(client, "t", { tools: [{ ...pick, execute }] });
  const button = (name, onClick) => h("button", { type: "button", onClick }, name);
  return h(
    "main",
    {},
    h("output", {}, `${view.status}: ${saidIn(view).join(", ")}`),
    button("Teal", () => setColour("teal")),
    button("Pick", () => send("Pick")),
    button("Hang", () => send("Hang")),
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(h(StrictMode, {}, h(Chat)));
