// The controls for the settings.

import type { Options } from "iamgate";

import { byId, h } from "./dom";

type Control = HTMLInputElement | HTMLSelectElement;

const section = byId("options", HTMLElement);
const controls = [...section.querySelectorAll<Control>("[name]")];
const isCheckbox = (control: Control): control is HTMLInputElement => control.type === "checkbox";

export function onOptionsChanged(act: () => void): void {
  section.addEventListener("input", act);
}

/** Only what is set, so that a `.iamgate.yaml` decides the rest. */
export function readOptions(): Options {
  const entries = controls.map((control) => [control.name, isCheckbox(control) ? control.checked : control.value.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value)) as Options;
}

export function writeOptions(options: Record<string, unknown>): void {
  for (const control of controls) {
    const value = options[control.name];
    const text = typeof value === "string" ? value : "";
    // The checker may not have said yet what there is to choose from.
    if (control instanceof HTMLSelectElement && text && ![...control.options].some((it) => it.value === text)) control.add(h("option", { value: text }, text));
    if (isCheckbox(control)) control.checked = value === true;
    else control.value = text;
    if (text) control.disabled = false;
  }
}

/** Fills a picker. What is chosen stays, so that the checker can say if there is no such thing. */
export function offer(name: "kccVersion" | "cluster", values: readonly string[]): void {
  const picker = section.querySelector<HTMLSelectElement>(`[name=${name}]`);
  if (!picker) return;
  const chosen = picker.value;
  const all = [...new Set(["", ...values, chosen])];
  picker.disabled = all.length === 1;
  if (all.join() === Array.from(picker.options, ({ value }) => value).join()) return;
  picker.length = 1;
  picker.append(...all.slice(1).map((value) => h("option", { value }, value)));
  picker.value = chosen;
}

/** The command that gives the same result. `words` are its name and its own arguments. */
export function commandLine(words: readonly string[], target: string, options: Options): string {
  // The CLI asks git for the remotes.
  const flags = Object.entries(options).filter(([name]) => name !== "remotes").flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return value === true ? [flag] : String(value).startsWith("-") ? [`${flag}=${value}`] : [flag, String(value)];
  });
  return shellLine(["iamgate", ...words, ...flags, target.replace(/^-/, "./-")]);
}

export function shellLine(words: readonly string[]): string {
  return words.map((word) => (/^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}
