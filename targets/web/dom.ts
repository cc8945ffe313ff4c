export type Child = Node | string | false | undefined;

/** Makes an element from a name such as "div.step.open". Text is only ever added as text. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  name: Tag | `${Tag}.${string}`,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag as Tag), properties);
  element.classList.add(...classes);
  element.append(...children.filter((child): child is Node | string => !!child));
  return element;
}

export function setText(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export const byId = <Element = HTMLElement>(id: string) => document.getElementById(id) as Element;

/** In a frame, as in an editor, it does not take the keyboard from what is around it. */
export function focus(element: HTMLElement | undefined): void {
  if (window === window.top || document.hasFocus()) element?.focus();
}

export const duration = (ms: number) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/** Spells out the marks that hide or reorder text, so that a command reads as it would run. */
export const visible = (text: string) =>
  text.replace(
    /[^\P{Cc}\t\n\r]|[\u200b\u202a-\u202e\u2066-\u2069]/gu,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export const button = (label: string, onclick: () => unknown) =>
  h("button", { type: "button", onclick }, label);

/** Its label is drawn by the style sheet, so that it is no part of a text that is selected by hand. */
export function copyButton(textOf: () => string): HTMLElement {
  const element = h("button.copy", { type: "button", ariaLabel: "Copy" });
  element.onclick = async () => {
    // A page that came by plain HTTP from another machine has no clipboard.
    element.ariaLabel = await (async () => navigator.clipboard.writeText(textOf()))().then(
      () => "Copied",
      () => "Cannot copy here",
    );
    setTimeout(() => element.setAttribute("aria-label", "Copy"), 1500);
  };
  return element;
}
