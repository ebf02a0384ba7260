// Completion and hover, from what `describe` knows.

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import type { EditorView, Tooltip } from "@codemirror/view";
import type { SyntaxNode } from "@lezer/common";
import type { Description, Field } from "iamgate";

import { h, type Child } from "../dom";

/** The catalog, at the release in use. */
export interface Catalog {
  describe(query: string): Promise<Description | undefined>;
  kinds(): Promise<string[]>;
}

function keyOf(state: EditorState, pair: SyntaxNode): string {
  const key = pair.getChild("Key");
  return key ? state.sliceDoc(key.from, key.to).replace(/^["']|["']$/g, "") : "";
}

/** The keys that lead to `node`. */
function pathTo(state: EditorState, node: SyntaxNode | null): string[] {
  return node ? [...pathTo(state, node.parent), ...(node.name === "Pair" ? [keyOf(state, node)] : [])] : [];
}

/** It is found in the text, since a document that is being typed seldom parses. */
function kindAt(state: EditorState, position: number): string | undefined {
  const text = state.doc.toString();
  const end = text.indexOf("\n---", position);
  const document = text.slice(Math.max(text.lastIndexOf("\n---", position - 1), 0), end < 0 ? undefined : end);
  return (/^kind:\s*["']?(\w+)/m.exec(document) ?? /[{,]\s*"?kind"?:\s*"?(\w+)/.exec(document))?.[1];
}

/** The keys above one that starts at `position`. */
function parentsAt(state: EditorState, position: number): string[] {
  const tree = syntaxTree(state);
  for (let node: SyntaxNode | null = tree.resolveInner(position, -1); node; node = node.parent) {
    if (node.name === "FlowMapping" && node.to >= position) return pathTo(state, node);
  }
  const line = state.doc.lineAt(position);
  for (let number = line.number - 1; number > 0; number--) {
    const above = state.doc.line(number);
    const indent = /^([ -]*)[\w"'][^#]*:/.exec(above.text)?.[1]?.length;
    if (above.text.startsWith("---")) break;
    if (indent !== undefined && indent < position - line.from) return pathTo(state, tree.resolveInner(above.from + indent, 1));
  }
  return [];
}

async function lookUp(catalog: Catalog, state: EditorState, position: number, path: string[]): Promise<Description | undefined> {
  const kind = kindAt(state, position);
  const described = path[0] === "spec" || path[0] === "status";
  return kind && described ? catalog.describe([kind, ...path].join(".")) : undefined;
}

export async function complete(catalog: Catalog, context: CompletionContext): Promise<CompletionResult | null> {
  const { state, pos } = context;
  const from = context.matchBefore(/\w*/)?.from ?? pos;
  if (from === pos && !context.explicit) return null;
  const before = state.sliceDoc(state.doc.lineAt(pos).from, from);
  const key = /(\w+): +$/.exec(before);
  let options: Completion[] = [];
  if (key?.[1] === "kind") {
    options = (await catalog.kinds()).map((label) => ({ label }));
  } else if (key?.[1]) {
    const description = await lookUp(catalog, state, pos, [...parentsAt(state, from - key[0].length), key[1]]);
    options = description?.field?.values.map((label) => ({ label })) ?? [];
  } else if (/^[ -]*$|[{,] *$/.test(before)) {
    const description = await lookUp(catalog, state, pos, parentsAt(state, from));
    const hasColon = /^\w*:/.test(state.sliceDoc(pos, pos + 80));
    options = (description?.inReleaseInUse ? description.fields : []).map((field) => {
      const label = field.path.slice(field.path.lastIndexOf(".") + 1);
      const detail = field.required ? `${field.type}, required` : field.type;
      return { label, detail, apply: hasColon ? label : `${label}: `, boost: Number(field.required) };
    });
  }
  return options.length > 0 ? { from, options, validFor: /^\w*$/ } : null;
}

export async function hover(catalog: Catalog, { state }: EditorView, position: number): Promise<Tooltip | null> {
  const node = syntaxTree(state).resolveInner(position, 1);
  const path = pathTo(state, node);
  const kind = path.join() === "kind" ? kindAt(state, position) : undefined;
  if (!kind && node.parent?.name !== "Key") return null;
  const description = await (kind ? catalog.describe(kind) : lookUp(catalog, state, position, path));
  return description ? { pos: node.from, end: node.to, above: true, create: () => ({ dom: card(description) }) } : null;
}

function card(description: Description): HTMLElement {
  const { kind, field, releases, inReleaseInUse, iam, controller, apiVersions } = description;
  const rows: [string, Child][] = field
    ? factsOf(field)
    : [["API", codes(apiVersions)], ["Controller", controller], ["IAM policies", iam ? "can target it" : "cannot target it"]];
  rows.push(["Releases", inReleaseInUse ? releases : `${releases}; not the one in use`]);
  const stated = rows.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  return h("div", { class: "field-card" }, h("code", {}, field ? `${kind}.${field.path}` : kind), h("dl", {}, stated));
}

function factsOf(field: Field): [string, Child][] {
  return [
    ["Type", `${field.type}, ${field.required ? "required" : "optional"}`],
    ["Immutable", field.enforcedBy && `${field.only ?? "any change"} is stopped by ${field.enforcedBy}`],
    ["Values", codes(field.values)],
    ["Pattern", codes(field.pattern ? [field.pattern] : [])],
    ["Default", field.default !== null && JSON.stringify(field.default)],
    ["Refers to", field.reference?.kind],
    ["External", codes(field.reference?.external ?? [])],
  ];
}

function codes(texts: readonly string[]): Child {
  return texts.length > 0 && texts.map((text) => [h("code", {}, text), " "]);
}
