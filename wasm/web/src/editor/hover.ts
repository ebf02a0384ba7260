// The card that describes a kind or a field.

import { syntaxTree } from "@codemirror/language";
import type { EditorView, Tooltip } from "@codemirror/view";
import type { Description, Field } from "iamgate";

import { h, type Child } from "../dom";
import { kindAt, lookUp, pathTo, type Catalog } from "./paths";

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
