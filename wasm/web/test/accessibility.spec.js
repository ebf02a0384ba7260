import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";

import { test } from "./fixture.js";

test("every tab is worked by keyboard alone", async ({ app, page }) => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    await app.settled();
  };
  const tabTo = async (selector) => {
    for (let presses = 0; !(await page.evaluate((it) => document.activeElement.matches(it), selector)); presses++) {
      expect(presses, `Tab never reaches ${selector}`).toBeLessThan(60);
      await page.keyboard.press("Tab");
    }
  };
  await app.editor.focus();
  for (const [tab, target] of [["Findings", ".place"], ["Identity", ".node"], ["Who can", "form input"], ["Why", ".place"], ["Order", ".node"], ["Rendered", ".place"]]) {
    await tabTo("[role=tab]");
    if (tab !== "Findings") await press("ArrowRight");
    await expect(page.getByRole("tab", { name: tab, selected: true })).toBeFocused();
    await tabTo(`#panel ${target}`);
    if (tab === "Who can") {
      await page.keyboard.type("iam.serviceAccounts.getAccessToken");
      await press("Tab");
      await page.keyboard.type("checkout@acme-prod.iam.gserviceaccount.com");
      await press("Enter");
      await tabTo("#panel .place");
    }
    await press("Enter");
    await expect(app.editor, tab).toBeFocused();
  }
});

for (const colorScheme of ["light", "dark"]) {
  for (const width of [1440, 390]) {
    test(`axe finds nothing serious: ${colorScheme}, ${width} px`, async ({ app, page }, info) => {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 860 });
      const scan = async (name) => {
        await page.screenshot({ path: info.outputPath(`${name}.png`), fullPage: true });
        const { violations } = await new AxeBuilder({ page }).analyze();
        const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), name).toEqual([]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(width);
      };
      await page.getByRole("button", { name: /^iam\.yaml:17/ }).click();
      await page.getByText("Preview the fix").first().click();
      await scan("Findings");
      await app.click("workload-identity-mismatch");
      await expect(page.getByRole("dialog")).toBeVisible();
      await scan("Rule");
      await app.click("Close");
      await page.getByLabel("Deployer").selectOption("argocd");
      for (const tab of ["Identity", "Order", "Rendered"]) {
        await app.tab(tab);
        await scan(tab);
      }
      for (const name of ["who-can", "why", "links"]) {
        await app.example(name);
        await scan(name);
      }
    });
  }
}
