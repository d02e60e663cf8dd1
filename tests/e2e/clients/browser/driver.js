// Drives Chromium for harness/browser.py. Each line of input is a request in JSON, and gets one
// line in answer. The arguments are Chromium's path and the patience in milliseconds.
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import axe from "axe-core";
import { chromium } from "playwright-core";

const [executablePath, patience] = process.argv.slice(2);
// Names under .test lead to this machine, so that a page can be from "another site". No other does.
const names = "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--no-proxy-server", `--host-resolver-rules=${names}`],
});
const tabs = [];

/** Notes what a careful page never does: log an error, break its policy, or call another host. */
async function watch({ page, errors, complaints }, origin) {
  page.on("pageerror", (error) => errors.push(String(error)));
  page.on("console", (message) => {
    if (message.type() === "error") {
      complaints.push(`${message.text()} at ${message.location().url}`);
    }
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== origin && !request.url().startsWith("data:")) {
      complaints.push(`a request to ${request.url()}`);
    }
  });
  await page.addInitScript(`addEventListener("securitypolicyviolation",
    (event) => console.error("the policy's " + event.violatedDirective + " is violated"))`);
}

/** Follows steps such as [["getByRole", ["button"]], ["first", []]] from the page. */
const follow = (page, steps) => steps.reduce((at, [method, values]) => at[method](...values), page);

const actions = {
  async open(_, url, options) {
    const tab = { page: await browser.newPage(options), errors: [], complaints: [] };
    tab.page.setDefaultTimeout(Number(patience));
    await watch(tab, new URL(url).origin);
    await tab.page.goto(url);
    return tabs.push(tab) - 1;
  },
  follow: ({ page }, steps) => follow(page, steps),
  async download({ page }, steps) {
    const [download] = await Promise.all([page.waitForEvent("download"), follow(page, steps)]);
    return (await readFile(await download.path())).toString("base64");
  },
  press: ({ page }, key) => page.keyboard.press(key),
  async audit({ page }) {
    // Evaluated and not added as a script, which the page's policy may forbid.
    if (await page.evaluate("typeof axe === 'undefined'")) {
      await page.evaluate(axe.source);
    }
    return page.evaluate(`axe.run({resultTypes: ["violations"], preload: false})
      .then((results) => results.violations)`);
  },
  complaints: ({ complaints }) => complaints,
  evaluate: ({ page }, source, values) =>
    page.evaluate(`(${source})(...${JSON.stringify(values)})`),
  errors: ({ errors }) => errors,
  async call({ page }, method, values) {
    await page[method](...values);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { action, tab, values } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ value: await actions[action](tabs[tab], ...values) }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await browser.close();
