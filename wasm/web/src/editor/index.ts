import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { indentService, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightActiveLine, hoverTooltip, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { hcl } from "codemirror-lang-hcl";
import type { Edit, Finding, Location } from "iamgate";

import { h, prose } from "../dom";
import { isTerraformName } from "../names";
import type { Document, Workspace } from "../workspace";
import { completion } from "./completion";
import { hover } from "./hover";
import type { Catalog } from "./paths";
import { rangeOf } from "./positions";

/** One view over all files. Each keeps its own selection and undo history, whatever it is called. */
export class Editor {
  private readonly view: EditorView;
  private readonly states = new WeakMap<Document, EditorState>();
  private readonly byName = new Compartment();
  private shown: { path: string; document: Document } | undefined;
  private findings: readonly Finding[] = [];

  constructor(parent: HTMLElement, private readonly workspace: Workspace, private readonly catalog: Catalog) {
    this.view = new EditorView({ parent });
  }

  /** Shows the workspace's active file. */
  sync(): void {
    const { active: path, document } = this.workspace;
    if (this.shown?.path === path && this.shown.document === document) return;
    if (this.shown) this.states.set(this.shown.document, this.view.state);
    this.shown = { path, document };
    this.view.setState(this.states.get(document) ?? EditorState.create({ doc: document.text, extensions: this.extensions(document) }));
    const name = EditorView.contentAttributes.of({ "aria-label": `Contents of ${path}`, tabindex: "0" });
    this.view.dispatch({ effects: this.byName.reconfigure([name, isTerraformName(path) ? hcl() : yaml()]) });
    this.underline(this.findings);
  }

  focus(): void {
    this.view.focus();
  }

  select(location: Location): void {
    const { from, to } = rangeOf(this.view.state.doc, location);
    this.view.dispatch({ selection: { anchor: from, head: to }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
    this.view.focus();
    this.view.dom.scrollIntoView({ block: "nearest" });
  }

  /** Edits the file that is shown, as one step that can be undone. */
  apply(edits: readonly Edit[]): void {
    const changes = edits.map(({ location, text }) => ({ ...rangeOf(this.view.state.doc, location), insert: text }));
    this.view.dispatch({ changes, selection: { anchor: Math.min(...changes.map(({ from }) => from)) }, scrollIntoView: true });
    this.view.focus();
  }

  underline(findings: readonly Finding[]): void {
    this.findings = findings;
    const diagnostics = findings.flatMap((finding): Diagnostic[] => {
      const own = { location: finding.location, message: finding.help ?? finding.label };
      const places = [own, ...finding.related].filter(({ location }) => location.file === this.shown?.path);
      return places.map((place) => ({
        ...rangeOf(this.view.state.doc, place.location),
        severity: place !== own ? "hint" : finding.severity === "note" ? "info" : finding.severity,
        source: finding.rule,
        message: finding.message,
        renderMessage: () => h("div", {}, h("strong", {}, prose(finding.message)), place.message && h("div", {}, prose(place.message))),
      }));
    });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  private extensions(document: Document): Extension {
    return [
      lintGutter({ markerFilter: (diagnostics) => diagnostics.filter(({ severity }) => severity !== "hint") }),
      lineNumbers(),
      highlightActiveLine(),
      history(),
      EditorView.lineWrapping,
      // Tab does not indent: it is left to move the focus.
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      this.byName.of([]),
      // The language's own rule does not indent after a key that has no value yet.
      indentService.of((context, position) => {
        const opening = /^([ -]*)[^#]*:\s*$/.exec(context.lineAt(position, -1).text);
        return opening ? (opening[1]?.length ?? 0) + 2 : undefined;
      }),
      syntaxHighlighting(classHighlighter),
      completion(this.catalog),
      hoverTooltip((view, position) => hover(this.catalog, view, position)),
      placeholder("Paste manifests or Terraform here, or drop a folder on the page."),
      // The page takes dropped files. CodeMirror would paste them.
      EditorView.domEventHandlers({ drop: (event) => event.dataTransfer?.types.includes("Files") }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) this.workspace.write(document, update.state.doc.toString());
      }),
    ];
  }
}
