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
    if (isCheckbox(control)) control.checked = value === true;
    else control.value = typeof value === "string" ? value : "";
    if (control instanceof HTMLSelectElement && control.selectedIndex < 0) control.selectedIndex = 0;
  }
}

export function offerReleases(releases: readonly string[]): void {
  section.querySelector("[name=kccVersion]")?.append(...releases.toReversed().map((release) => h("option", {}, release)));
}

/** The command that gives the same result. */
export function commandLine(command: string, target: string, options: Options): string {
  const flags = Object.entries(options).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return value === true ? [flag] : String(value).startsWith("-") ? [`${flag}=${value}`] : [flag, String(value)];
  });
  const quote = (word: string): string => (/^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
  return ["iamgate", command, ...flags, target.replace(/^-/, "./-")].map(quote).join(" ");
}
