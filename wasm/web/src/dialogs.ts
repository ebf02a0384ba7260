// Ways to tell or ask the user something, and to hand them text.

import { button, byId, h, type Child } from "./dom";

/** Resolves to whether the user chose `accept`. */
export async function dialog(title: string, body: Child, accept?: string): Promise<boolean> {
  return (await choose(title, body, accept === undefined ? [] : [accept])) !== undefined;
}

/** Resolves to one of `choices`, or to nothing if the user cancels. The last is the usual one. */
export function choose<Choice extends string>(title: string, body: Child, choices: readonly Choice[]): Promise<Choice | undefined> {
  const element = h("dialog", { "aria-labelledby": "dialog-title" });
  const buttons = [
    button({}, () => element.close(), choices.length > 0 ? "Cancel" : "Close"),
    choices.map((choice) => button({ class: choice === choices.at(-1) ? "primary" : undefined }, () => element.close(choice), choice)),
  ];
  element.append(h("h2", { id: "dialog-title" }, title), h("div", { class: "body" }, body), h("div", { class: "buttons" }, buttons));
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(choices.find((choice) => choice === element.returnValue));
    });
  });
}

export async function ask(title: string, label: string, value: string): Promise<string | undefined> {
  const input = h("input", { value, spellcheck: "false", autofocus: "" });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    input.closest("dialog")?.close("OK");
  });
  const answer = dialog(title, h("label", {}, label, input), "OK");
  input.select();
  return (await answer) ? input.value.trim() : undefined;
}

let noticeTimer = 0;

export function notify(text: string): void {
  const notice = byId("notice", HTMLElement);
  notice.textContent = text;
  window.clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => (notice.textContent = ""), 8000);
}

export async function copy(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    notify(`Copied ${what}`);
  } catch {
    // Browsers offer no clipboard over plain HTTP.
    const area = h("textarea", { readonly: "", rows: "6", "aria-label": what }, text);
    void dialog(`Copy ${what}`, area);
    area.select();
  }
}

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  window.setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
