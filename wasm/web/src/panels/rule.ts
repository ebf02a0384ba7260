// A rule's page, built from the tokens of its Markdown.

import { Lexer, type MarkedToken, type Token } from "marked";

import type { Checker } from "../checker/client";
import { dialog } from "../dialogs";
import { h, type Child } from "../dom";

export async function showRule(checker: Checker, name: string): Promise<void> {
  const rule = (await checker.call("rules")).find((rule) => rule.name === name);
  // The first token is the title.
  await dialog(name, h("article", { class: "rule", tabindex: "0" }, nodes(Lexer.lex(rule?.doc ?? "").slice(1))));
}

function nodes(tokens: Token[] = []): Child {
  return (tokens as MarkedToken[]).map((token) => {
    switch (token.type) {
      case "heading":
        return h("h3", {}, nodes(token.tokens));
      case "paragraph":
        return h("p", {}, nodes(token.tokens));
      case "list":
        return h("ul", {}, token.items.map((item) => h("li", {}, nodes(item.tokens))));
      case "codespan":
        return h("code", {}, token.text);
      case "code":
        return block(token.text, token.lang ?? "");
      case "table":
        return h("table", {}, [token.header, ...token.rows].map((row, at) => h("tr", {}, row.map((cell) => h(at ? "td" : "th", {}, nodes(cell.tokens))))));
      default:
        return "tokens" in token && token.tokens ? nodes(token.tokens) : token.raw;
    }
  });
}

function block(text: string, info: string): Child {
  const file = /file=(\S+)/.exec(info)?.[1];
  const tag = (line: string): "del" | "ins" | "span" => (!info.startsWith("diff") ? "span" : line[0] === "-" ? "del" : line[0] === "+" ? "ins" : "span");
  return [file && h("p", { class: "path" }, file), h("pre", { class: "diff" }, text.split("\n").map((line) => h(tag(line), {}, line || " ")))];
}
