import { Environment, type Functions, type WorkflowState } from "./environment.js";
import { type Evaluate, ExpressionParser } from "./expression.js";
import { SyntaxFault, Tokens } from "./tokens.js";
import { add, isTruthy, subtract } from "./values.js";

/** Statements of Python that a transform leaves to a handler. Each word may still be the name of a key. */
const PYTHON_ONLY =
  /^([ \t]*)(import|from|def|class|while|with|return|raise|del|try(?=:))\b(?! *(?:[+-]?=|[.,[]|if\b|for\b|$))/m;

export interface Script<Result> {
  /** The functions that it calls, all of which must exist before it runs. */
  readonly calls: ReadonlySet<string>;
  run(state: WorkflowState, functions: Functions): Result;
}

/** Whether a condition or transform is one bare name, which may be that of a function. */
export function isName(source: string): boolean {
  return /^(?!(?:true|false|none|null)$)[\p{L}_][\p{L}\p{N}_]*$/iu.test(source);
}

export function parseCondition(source: string): Script<unknown> {
  const parser = new ExpressionParser(new Tokens(source, "join"), "condition");
  const evaluate = parser.expression();
  if (parser.tokens.peek().kind !== "end") throw parser.tokens.fault("an operator, such as ==");
  return { calls: parser.calls, run: (state, functions) => evaluate(new Environment(state, functions)) };
}

/** A transform gives the keys that it assigned. */
export function parseTransform(source: string): Script<WorkflowState> {
  // Before its tokens are read, since such code often has characters that ours has not.
  const found = PYTHON_ONLY.exec(source);
  if (found) {
    const [, indent = "", word] = found;
    throw new SyntaxFault(
      `A transform cannot have "${word}". Make this node "type: compute", and give it a "handler" that you pass in handlers.`,
      found.index + indent.length,
    );
  }
  const parser = new ExpressionParser(new Tokens(source, "split"), "transform");
  const body = block(parser, -1);
  return {
    calls: parser.calls,
    run(state, functions) {
      const env = new Environment(state, functions);
      body(env);
      return Object.fromEntries(env.assigned);
    },
  };
}

/** The indent of the next statement's line, or -1 at the end. */
function nextIndent(tokens: Tokens): number {
  while (tokens.peek().kind === "newline") tokens.next();
  const { kind, at } = tokens.peek();
  const lineStart = tokens.source.lastIndexOf("\n", at) + 1;
  return kind === "end" ? -1 : tokens.source.slice(lineStart, at + 1).search(/\S/);
}

/** The statements that are indented further than `outer`. */
function block(parser: ExpressionParser, outer: number): Evaluate {
  const { tokens } = parser;
  const statements: Evaluate[] = [];
  for (let indent = nextIndent(tokens); indent > outer; indent = nextIndent(tokens)) {
    statements.push(parser.nested(() => statement(parser, indent)));
  }
  if (!statements.length) throw tokens.fault(outer < 0 ? "an assignment" : "an indented line");
  return (env) => {
    env.spend(statements.length);
    for (const run of statements) run(env);
  };
}

function statement(parser: ExpressionParser, indent: number): Evaluate {
  const { tokens } = parser;
  if (tokens.take("if")) return branch(parser, indent);
  if (tokens.take("for")) {
    const names = tokens.loopNames();
    const list = parser.expression();
    tokens.expect(":");
    const body = block(parser, indent);
    return (env) => env.each(names, list(env), () => body(env));
  }
  const run = assignment(parser);
  if (!/newline|end/.test(tokens.peek().kind)) throw tokens.fault("the end of the line");
  return run;
}

function branch(parser: ExpressionParser, indent: number): Evaluate {
  const { tokens } = parser;
  const test = parser.expression();
  tokens.expect(":");
  const body = block(parser, indent);
  let otherwise: Evaluate | undefined;
  if (nextIndent(tokens) === indent) {
    if (tokens.take("elif")) otherwise = parser.nested(() => branch(parser, indent));
    else if (tokens.take("else", ":")) otherwise = block(parser, indent);
  }
  return (env) => (isTruthy(test(env)) ? body(env) : otherwise?.(env));
}

function assignment(parser: ExpressionParser): Evaluate {
  const { tokens } = parser;
  const { at } = tokens.peek();
  const name = tokens.name();
  if (tokens.take(".", "append", "(")) {
    const item = parser.expression();
    tokens.expect(")");
    return (env) => env.append(name, item(env));
  }
  const combine = tokens.take("+=") ? add : tokens.take("-=") ? subtract : undefined;
  if (!combine && !tokens.take("=")) {
    throw new SyntaxFault(`Expected an assignment to a whole key, such as "${name} = 1".`, at);
  }
  const value = parser.expression();
  return (env) => env.assign(name, combine ? combine(env.read(name), value(env)) : value(env));
}
