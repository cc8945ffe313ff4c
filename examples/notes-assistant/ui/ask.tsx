import { useRef, useState } from "react";
import { llamacpp, ollama } from "victor-edge/providers";
import { type Answer, answerFrom } from "../notes/answer.ts";
import type { App } from "../notes/app.ts";
import { explain } from "../notes/errors.ts";
import { Markdown } from "./markdown.tsx";
import { Button, IconButton } from "./parts.tsx";

interface Asked {
  question: string;
  answer?: Answer;
  failure?: string;
}

/** One question at a time: a new one cancels the one before it. */
export function useAsk(app: App) {
  const [asked, setAsked] = useState<Asked>();
  const current = useRef<AbortController>(undefined);

  function dismiss() {
    current.current?.abort();
    setAsked(undefined);
  }

  async function answerTo(question: string, signal: AbortSignal): Promise<Omit<Asked, "question">> {
    const passages = await app.search.passages(question);
    if (!passages.length) return { failure: "No note is about this." };
    const { server, address, name } = app.model.get();
    const options = { baseURL: address || undefined };
    const model = server === "ollama" ? ollama(name, options) : llamacpp("any", options);
    return { answer: await answerFrom(model, question, passages, signal) };
  }

  async function ask(question: string) {
    dismiss();
    current.current = new AbortController();
    const { signal } = current.current;
    setAsked({ question });
    const outcome = await answerTo(question, signal).catch((error) => ({
      failure: `${explain(error)} You can choose the model in Settings.`,
    }));
    if (!signal.aborted) setAsked({ question, ...outcome });
  }

  return { asked, ask, dismiss };
}

export function AnswerCard(props: { asked: Asked; dismiss(): void; show(id: string): void }) {
  const { question, answer, failure } = props.asked;
  const sources = new Map(answer?.sources.map(({ id, title }) => [id, title]));
  return (
    <section className="answer" aria-label="Answer">
      <h2>{question}</h2>
      <IconButton
        icon="close"
        label={answer || failure ? "Close the answer" : "Stop"}
        onClick={props.dismiss}
      />
      {answer ? <Markdown text={answer.text} /> : <p>{failure ?? "Reading your notes…"}</p>}
      {answer?.isCut && <p className="quiet">The answer was cut short.</p>}
      {answer && (
        <p className="sources quiet">
          {sources.size ? "From" : "No note clearly backs this answer."}
          {[...sources].map(([id, title]) => (
            <Button key={id} onClick={() => props.show(id)}>
              {title}
            </Button>
          ))}
        </p>
      )}
    </section>
  );
}
