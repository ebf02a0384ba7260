// The theme, the splitter and the tabs.

import { byId, onClick } from "./dom";

export function setUpTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (dark: boolean): void => {
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
    byId("theme", HTMLElement).ariaPressed = String(dark);
  };
  apply(system.matches);
  system.addEventListener("change", () => apply(system.matches));
  onClick("theme", () => apply(document.documentElement.style.colorScheme !== "dark"));
}

export function setUpSplitter(): void {
  const splitter = byId("splitter", HTMLElement);
  const resize = (percent: number): void => {
    const width = Math.round(Math.min(Math.max(percent, Number(splitter.ariaValueMin)), Number(splitter.ariaValueMax)));
    splitter.ariaValueNow = String(width);
    byId("main", HTMLElement).style.setProperty("--results", `${width}%`);
  };
  splitter.addEventListener("pointerdown", (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener("pointermove", (event) => {
    if (splitter.hasPointerCapture(event.pointerId)) resize(100 - (100 * event.clientX) / innerWidth);
  });
  splitter.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: 4, ArrowRight: -4 }[event.key];
    if (step) resize(Number(splitter.ariaValueNow) + step);
  });
}

/** A row of tabs, of which `chosen` is the id of one. */
export class Tabs<Id extends string> {
  private readonly tabs = [...byId("tabs", HTMLElement).querySelectorAll("button")];

  constructor(public chosen: Id, private readonly changed: () => void) {
    this.mark();
    this.tabs.forEach((tab, at) => {
      tab.addEventListener("click", () => this.choose(tab.id as Id));
      tab.addEventListener("keydown", (event) => {
        const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
        const next = to === undefined ? undefined : this.tabs.at(to % this.tabs.length);
        if (!next) return;
        event.preventDefault();
        next.focus();
        next.click();
      });
    });
  }

  choose(id: Id): void {
    this.chosen = id;
    this.mark();
    this.changed();
  }

  private mark(): void {
    for (const tab of this.tabs) {
      tab.ariaSelected = String(tab.id === this.chosen);
      tab.tabIndex = tab.id === this.chosen ? 0 : -1;
    }
    byId("panel", HTMLElement).setAttribute("aria-labelledby", this.chosen);
  }
}
