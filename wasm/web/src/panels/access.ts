// `who-can` and `can`, with each path drawn from the principal to the resource.

import type { AccessPath, Answer } from "iamgate";

import { breakable, count, empty, h, paged, prose, reasonOf, type Child } from "../dom";
import { commandLine } from "../options";
import type { Context } from "./context";
import { cited, command, unread } from "./parts";

export interface Question {
  /** Empty to ask for everyone. */
  who: string;
  permission: string;
  on: string;
}

const CERTAINTIES: Record<AccessPath["certainty"], string> = {
  certain: "for certain",
  bySelfGrant: "after granting itself a role",
  conditional: "on a condition",
  likely: "likely",
};
/** A longer list makes the browser's own completion slow. */
const MOST_SUGGESTIONS = 50;

/** A text field that suggests the names which hold what is typed. */
class Field {
  readonly input: HTMLInputElement;
  readonly element: HTMLElement;
  private readonly list: HTMLDataListElement;
  private names: readonly string[] = [];

  constructor(name: keyof Question, label: string, placeholder: string) {
    this.input = h("input", { list: `${name}-names`, placeholder, spellcheck: "false", autocapitalize: "off", autocomplete: "off", "data-key": name });
    this.list = h("datalist", { id: `${name}-names` });
    this.element = h("div", {}, h("label", {}, h("span", {}, label), this.input), this.list);
    this.input.addEventListener("input", () => this.suggest());
  }

  suggest(names = this.names): void {
    this.names = names;
    const typed = this.input.value.trim().toLowerCase();
    const { true: starting = [], false: holding = [] } = Object.groupBy(
      names.filter((name) => name.toLowerCase().includes(typed)),
      (name) => `${name.toLowerCase().startsWith(typed)}` as const,
    );
    this.list.replaceChildren(...[...starting, ...holding].slice(0, MOST_SUGGESTIONS).map((value) => h("option", { value })));
  }
}

// The form outlives each answer, so that what is being typed stays.
const fields = {
  permission: new Field("permission", "Permission", "secretmanager.versions.access"),
  on: new Field("on", "Resource", "projects/acme/secrets/db, gs://logs, an email"),
  who: new Field("who", "Principal", "anyone"),
};
const form = h("form", { class: "question" }, Object.values(fields).map(({ element }) => element), h("button", { class: "primary", "data-key": "ask" }, "Ask"));
let asked: Question | undefined;
let permissions: readonly string[] | undefined;

export function pose(question: Question | undefined): void {
  asked = question;
  for (const name of ["who", "permission", "on"] as const) fields[name].input.value = question?.[name] ?? "";
}

export async function access(context: Context): Promise<Child> {
  const { checker, files, options } = context;
  const names = await checker.call("names", files, options);
  fields.permission.suggest((permissions ??= await checker.call("permissions")));
  fields.on.suggest(names.resources);
  fields.who.suggest(names.principals);
  form.onsubmit = (event): void => {
    event.preventDefault();
    asked = { who: fields.who.input.value.trim(), permission: fields.permission.input.value.trim(), on: fields.on.input.value.trim() };
    context.refresh();
  };
  if (!asked?.permission || !asked.on) return [form, unread(context), empty("Name a permission and a resource, to see who has a path to it.")];

  const { who, permission, on } = asked;
  const question = { who, permission, on, now: new Date().toISOString() };
  const line = command(commandLine([...(who ? ["can", who] : ["who-can"]), permission, "--on", on], context.target, options));
  try {
    return [form, unread(context), drawn(context, await checker.call(who ? "can" : "whoCan", files, question, options)), line];
  } catch (error) {
    return [form, unread(context), h("p", { class: "empty failure", role: "alert" }, prose(reasonOf(error)))];
  }
}

function drawn(context: Context, answer: Answer): Child {
  const { who, permission, on, principals, nearestMiss, smallestRole } = answer;
  const [first] = principals;
  const title = !first ? `No: nothing in these files lets ${who ?? "anyone"} use it`
    : who ? `Yes, ${CERTAINTIES[first.certainty]}` : `${count(principals.length, "principal")} with a path`;
  const path = ({ principal, certain, certainty, path: hops, continuesAt }: AccessPath): HTMLElement =>
    h("li", { class: certain ? "path-of" : "path-of uncertain" },
      h("p", { class: "node principal" }, h("small", {}, `Can, ${CERTAINTIES[certainty]}`), h("b", {}, breakable(principal))),
      h("ol", { class: "trail" },
        hops.map(({ text, location }) => h("li", {}, cited(context, location, prose(text)))),
        continuesAt !== null && h("li", {}, cited(context, null, `and on, as ${principals[continuesAt]?.principal} does`))),
      h("p", { class: "node role" }, h("small", {}, permission), h("b", {}, breakable(on))));
  // For one principal, the later entries are those that its path leads through.
  const shown = who ? principals.filter((_, at) => at === 0 || principals.some(({ continuesAt }) => continuesAt === at)) : principals;
  return [
    h("div", { class: "toolbar" }, h("h2", {}, title)),
    paged(h("ul", { class: "lanes" }), shown, path),
    nearestMiss && cited(context, nearestMiss.location, "Nearest: ", prose(nearestMiss.text)),
    [smallestRole && `The smallest predefined role that has it is \`${smallestRole}\`.`, ...answer.notices, answer.caveat]
      .map((text) => text && h("p", { class: "consequence" }, prose(text))),
  ];
}
