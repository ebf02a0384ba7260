// Builds elements. Strings only ever become text nodes, so no manifest can be taken for markup.

export type Child = Node | string | false | null | undefined | readonly Child[];

function flatten(child: Child): (Node | string)[] {
  if (typeof child === "string" || child instanceof Node) return [child];
  return child ? child.flatMap(flatten) : [];
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string | undefined>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of flatten(children)) element.append(child);
  return element;
}

export function button(attributes: Record<string, string | undefined>, act: () => unknown, ...children: Child[]): HTMLButtonElement {
  const element = h("button", { type: "button", ...attributes }, children);
  element.addEventListener("click", act);
  return element;
}

export function byId<Type extends HTMLElement>(id: string, type: new () => Type): Type {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no #${id}`);
  return element;
}

export function onClick(id: string, act: () => unknown): void {
  byId(id, HTMLButtonElement).addEventListener("click", act);
}

/** Replaces the children. The focus moves to the new element with the same `data-key`. */
export function refill(parent: HTMLElement, ...children: Child[]): void {
  const focused = document.activeElement;
  const key = focused instanceof HTMLElement && parent.contains(focused) ? focused.dataset.key : undefined;
  parent.replaceChildren(...flatten(children));
  if (key !== undefined) parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

/** A message of the checker, whose backticks mark code. */
export function prose(text: string): Child[] {
  return text.split(/`([^`]*)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

/** Lets a long name wrap between its words. */
export function breakable(name: string): Child[] {
  return name.split(/(?<=[a-z])(?=[A-Z])|(?<=[./])/).map((part) => [part, h("wbr", {})]);
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function empty(...children: Child[]): HTMLElement {
  return h("p", { class: "empty" }, children);
}

/** Shows a long list a page at a time. */
export function paged<Item>(list: HTMLElement, items: readonly Item[], show: (item: Item) => Child, from = 0): HTMLElement {
  const to = from + 200;
  list.append(...flatten(items.slice(from, to).map(show)));
  if (to < items.length) {
    const more: HTMLElement = h("li", { class: "more" }, button({}, () => {
      paged(list, items, show, to);
      more.nextElementSibling?.querySelector("button")?.focus();
      more.remove();
    }, `Show more (${items.length - to} left)`));
    list.append(more);
  }
  return list;
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
