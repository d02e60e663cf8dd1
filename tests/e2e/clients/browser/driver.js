// Drives Chromium for harness/browser.py. Each line of input is a request in JSON, and gets one
// line in answer. The arguments are Chromium's path and the patience in milliseconds.
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const [executablePath, patience] = process.argv.slice(2);
// Names under .test lead to this machine, so that a page can be from "another site". No other does.
const names = "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--no-proxy-server", `--host-resolver-rules=${names}`],
});
const tabs = [];

const actions = {
  async open(_, url) {
    const tab = { page: await browser.newPage(), errors: [] };
    tab.page.setDefaultTimeout(Number(patience));
    tab.page.on("pageerror", (error) => tab.errors.push(String(error)));
    await tab.page.goto(url);
    return tabs.push(tab) - 1;
  },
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
