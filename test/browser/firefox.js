// Firefox, by classic WebDriver. In a WebDriver BiDi session, Firefox 153 often hangs in any worker that starts another.

import { By, until } from "selenium-webdriver";
import { Driver, Options, ServiceBuilder } from "selenium-webdriver/firefox.js";
import { which } from "../support/tools.js";

/** The browser and its driver. */
export const FIREFOX = [process.env.FIREFOX ?? "firefox-esr", process.env.GECKODRIVER ?? "geckodriver"];

/** One tab, with those methods of Playwright's pages that the shared tests use. `close` ends the browser. */
export async function openFirefox() {
  const [browser, geckodriver] = FIREFOX.map(which);
  const options = new Options().setBinary(browser).addArguments("--headless");
  const driver = Driver.createSession(options, new ServiceBuilder(geckodriver).setHostname("127.0.0.1").build());
  await driver.manage().setTimeouts({ script: 200_000 });
  return {
    // A change of the fragment alone would load nothing.
    goto: (url) => driver.get("about:blank").then(() => driver.get(url)),
    evaluate: (act, given) => driver.executeScript(inPage(act), JSON.stringify([given])).then(JSON.parse),
    waitForSelector: (selector, { timeout }) => driver.wait(until.elementLocated(By.css(selector)), timeout),
    close: () => driver.quit(),
  };
}

/** WebDriver runs scripts in a sandbox with globals of its own. */
function inPage(act) {
  const call = `async (given) => JSON.stringify((await (${act})(...JSON.parse(given))) ?? null)`;
  return `return window.eval(${JSON.stringify(call)})(arguments[0]);`;
}
