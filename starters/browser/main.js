// npm start, and open the address that it prints.
import { Agent } from "victor-edge";
import { openStore } from "victor-edge/browser";
import { openaiCompatible } from "victor-edge/providers";

const { VITE_MODEL = "qwen3:4b", VITE_MODEL_URL = "http://127.0.0.1:11434/v1" } = import.meta.env;
const [form, output] = [document.querySelector("form"), document.querySelector("output")];

// The thread is stored in the browser, so it outlasts a reload.
const opening = openStore("agent");

form.onsubmit = async (submission) => {
  submission.preventDefault();
  output.textContent = "";
  try {
    const agent = new Agent({
      model: openaiCompatible(VITE_MODEL, { baseURL: VITE_MODEL_URL }),
      store: await opening,
    });
    for await (const event of agent.stream(form.question.value, { thread: "main" })) {
      if (event.type === "content") output.append(event.text);
    }
  } catch (error) {
    output.textContent = error.message;
  }
};
