// Which field of which kind a position in a manifest is at.

import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import type { SyntaxNode } from "@lezer/common";
import type { Description } from "iamgate";

/** The catalog, at the release in use. */
export interface Catalog {
  describe(query: string): Promise<Description | undefined>;
  kinds(): Promise<string[]>;
  roles(): Promise<string[]>;
  permissions(): Promise<string[]>;
}

function keyOf(state: EditorState, pair: SyntaxNode): string {
  const key = pair.getChild("Key");
  return key ? state.sliceDoc(key.from, key.to).replace(/^["']|["']$/g, "") : "";
}

/** The keys that lead to `node`. */
export function pathTo(state: EditorState, node: SyntaxNode | null): string[] {
  return node ? [...pathTo(state, node.parent), ...(node.name === "Pair" ? [keyOf(state, node)] : [])] : [];
}

/** It is found in the text, since a document that is being typed seldom parses. */
export function kindAt(state: EditorState, position: number): string | undefined {
  const text = state.doc.toString();
  const end = text.indexOf("\n---", position);
  const document = text.slice(Math.max(text.lastIndexOf("\n---", position - 1), 0), end < 0 ? undefined : end);
  return (/^kind:\s*["']?(\w+)/m.exec(document) ?? /[{,]\s*"?kind"?:\s*"?(\w+)/.exec(document))?.[1];
}

/** The keys above one that starts at `position`. Blocks are read by their indents, since a half-typed one seldom parses. */
export function parentsAt(state: EditorState, position: number): string[] {
  for (let node: SyntaxNode | null = syntaxTree(state).resolveInner(position, -1); node; node = node.parent) {
    if (node.name === "FlowMapping" && node.to >= position) return pathTo(state, node);
  }
  const line = state.doc.lineAt(position);
  const parents: string[] = [];
  let depth = position - line.from;
  for (let number = line.number - 1; number > 0 && depth > 0; number--) {
    const { text } = state.doc.line(number);
    if (text.startsWith("---")) break;
    const [, indent, key] = /^([ -]*)["']?(\w[^#:"']*)["']?:/.exec(text) ?? [];
    if (indent === undefined || key === undefined || indent.length >= depth) continue;
    parents.unshift(key);
    depth = indent.length;
  }
  return parents;
}

export async function lookUp(catalog: Catalog, state: EditorState, position: number, path: string[]): Promise<Description | undefined> {
  const kind = kindAt(state, position);
  const described = path[0] === "spec" || path[0] === "status";
  return kind && described ? catalog.describe([kind, ...path].join(".")) : undefined;
}
