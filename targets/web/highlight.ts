import bash from "highlight.js/lib/languages/bash";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import { h } from "./dom.js";

/** Some of the grammars are quadratic, so longer code stays plain. */
const MAX_CHARS = 10_000;

const lowlight = createLowlight({
  bash,
  cpp,
  csharp,
  css,
  diff,
  go,
  ini,
  java,
  javascript,
  json,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
});
lowlight.registerAlias({ cpp: "c", bash: ["shell", "console"] });

type Token = ReturnType<typeof lowlight.highlight>["children"][number];

function nodeOf(token: Token): Node | string {
  if (token.type !== "element") return "value" in token ? token.value : "";
  const className = (token.properties.className as string[]).join(" ");
  return h("span", { className }, ...token.children.map(nodeOf));
}

/** The code as nodes, in colour if its language is known. */
export function highlighted(code: string, language: string): (Node | string)[] {
  if (code.length > MAX_CHARS || !/^[\w+#-]+$/.test(language) || !lowlight.registered(language))
    return [code];
  return lowlight.highlight(language, code).children.map(nodeOf);
}
