// Completes keys, kinds, values, roles and permissions.

import {
  acceptCompletion, autocompletion, currentCompletions, selectedCompletionIndex, setSelectedCompletion,
  type Completion, type CompletionContext, type CompletionResult,
} from "@codemirror/autocomplete";
import { language } from "@codemirror/language";
import type { EditorState, Extension } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";

import { kindAt, lookUp, parentsAt, type Catalog } from "./paths";

/** The keys that every object has, by the path to them. */
const COMMON_KEYS = new Map([
  ["", ["apiVersion", "kind", "metadata", "spec"]],
  ["metadata", ["name", "namespace", "labels", "annotations"]],
]);

/** The kinds that take part in an identity, and that the catalog has no schema of. */
const KUBERNETES_KINDS = new Map([
  ...["ServiceAccount", "Namespace", "Pod", "Secret", "ConfigMap"].map((kind) => [kind, "v1"] as const),
  ...["Deployment", "StatefulSet", "DaemonSet"].map((kind) => [kind, "apps/v1"] as const),
  ...["Job", "CronJob"].map((kind) => [kind, "batch/v1"] as const),
]);

const WORD = /[\w./]*/;

/** Enter takes a key. It takes a value only once that was chosen, since what is typed may be whole already. */
export function completion(catalog: Catalog): Extension {
  const selectFirst = (view: EditorView): void => {
    if (selectedCompletionIndex(view.state) === null && currentCompletions(view.state).length > 0) view.dispatch({ effects: setSelectedCompletion(0) });
  };
  const takeFirst = (view: EditorView): boolean => {
    selectFirst(view);
    return acceptCompletion(view);
  };
  return [
    autocompletion({ icons: false, selectOnOpen: false, override: [(context) => complete(catalog, context)] }),
    keymap.of([{ key: "Tab", run: takeFirst }]),
    EditorView.updateListener.of(({ view, state }) => {
      if (currentCompletions(state)[0]?.type === "property") selectFirst(view);
    }),
  ];
}

async function complete(catalog: Catalog, context: CompletionContext): Promise<CompletionResult | null> {
  const { state, pos } = context;
  const from = context.matchBefore(WORD)?.from ?? pos;
  const before = state.sliceDoc(state.doc.lineAt(pos).from, from);
  const followsDash = /^[ -]*- $/.test(before);
  if (from === pos && !context.explicit && !followsDash) return null;
  const [assignment, key] = /(\w+)(?:: +["']?| *= *")$/.exec(before) ?? [];
  let options: Completion[] = [];
  if (assignment && key) {
    options = (await values(catalog, state, pos, [...parentsAt(state, from - assignment.length), key])).map((label) => ({ label }));
  } else if (/^[ -]*$|[{,] *$/.test(before)) {
    const path = parentsAt(state, from);
    options = await keys(catalog, state, pos, path);
    if (options.length === 0 && followsDash) options = (await values(catalog, state, pos, path)).map((label) => ({ label }));
  }
  return options.length > 0 ? { from, options, validFor: /^[\w./]*$/ } : null;
}

async function keys(catalog: Catalog, state: EditorState, position: number, path: string[]): Promise<Completion[]> {
  const hasColon = /^\w*:/.test(state.sliceDoc(position, position + 80));
  const key = (label: string): Completion => ({ label, type: "property", apply: hasColon ? label : `${label}: ` });
  const isYaml = state.facet(language)?.name === "yaml";
  const common = isYaml ? COMMON_KEYS.get(path.join(".")) : [];
  if (common) return common.map((label, at) => ({ ...key(label), boost: -at }));
  const description = await lookUp(catalog, state, position, path);
  return (description?.inReleaseInUse ? description.fields : []).map((field) => ({
    ...key(field.path.slice(field.path.lastIndexOf(".") + 1)),
    detail: field.required ? `${field.type}, required` : field.type,
    boost: Number(field.required),
  }));
}

async function values(catalog: Catalog, state: EditorState, position: number, path: string[]): Promise<string[]> {
  const name = path.at(-1);
  if (name === "kind") return [...KUBERNETES_KINDS.keys(), ...(await catalog.kinds())];
  if (name === "role") return catalog.roles();
  if (name === "permissions") return catalog.permissions();
  if (path.join() === "apiVersion") {
    const kind = kindAt(state, position) ?? "";
    const builtIn = KUBERNETES_KINDS.get(kind);
    return builtIn ? [builtIn] : ((await catalog.describe(kind))?.apiVersions ?? []);
  }
  return (await lookUp(catalog, state, position, path))?.field?.values ?? [];
}
