import { expect } from "@playwright/test";
import { By, type WebDriver, type WebElement } from "selenium-webdriver";

/** Covers a devnet's round of jobs, and compiling the wasm, on a loaded machine. */
const RETRY_OPTIONS = { timeout: 60_000, intervals: [100, 250] };

/** A browser tab under WebDriver. Like Playwright's locators, its methods retry while the page renders. */
export class WebDriverPage {
  constructor(readonly driver: WebDriver) {}

  /** Resizes the window so that the viewport is `width` by `height` CSS pixels. */
  async setViewportSize(width: number, height: number): Promise<void> {
    const window = this.driver.manage().window();
    await expect(async () => {
      const windowRect = await window.getRect();
      const viewport = await this.driver.executeScript<number[]>(() => [innerWidth, innerHeight]);
      await window.setRect({
        width: windowRect.width + width - viewport[0],
        height: windowRect.height + height - viewport[1],
      });
      expect(viewport).toEqual([width, height]);
    }).toPass(RETRY_OPTIONS);
  }

  /** Returns the first rendered element that matches `selector` and whose text matches `pattern`, or null. */
  findElement(selector: string, pattern = /(?:)/): Promise<WebElement | null> {
    const find = (selector: string, source: string) =>
      [...document.querySelectorAll(selector)].find(
        (element) => element.checkVisibility() && new RegExp(source).test(element.textContent.trim()),
      ) ?? null;
    return this.driver.executeScript(find, selector, pattern.source);
  }

  /** Returns the text of the elements that match `selector`. */
  getText(selector: string): Promise<string> {
    const getText = (selector: string) =>
      [...document.querySelectorAll(selector)].map((node) => node.textContent).join("\n");
    return this.driver.executeScript(getText, selector);
  }

  expectText(selector: string) {
    return expect.poll(() => this.getText(selector), { ...RETRY_OPTIONS, message: `the text of ${selector}` });
  }

  /** Clicks the element that `findElement` finds, once it is enabled and not covered. */
  async click(selector: string, pattern?: RegExp): Promise<void> {
    await expect(async () => {
      const element = await this.findElement(`${selector}:not(:disabled)`, pattern);
      if (!element) throw new Error(`no enabled ${selector} has text that matches ${pattern}`);
      // WebDriver's own scrolling can leave the element under the sticky header or the bottom bar.
      await this.driver.executeScript((element: Element) => element.scrollIntoView({ block: "center" }), element);
      await element.click();
    }).toPass(RETRY_OPTIONS);
  }

  async fill(selector: string, text: string): Promise<void> {
    await expect(async () => {
      const field = await this.driver.findElement(By.css(selector));
      await field.clear();
      await field.sendKeys(text);
      expect(await field.getAttribute("value")).toBe(text);
    }).toPass(RETRY_OPTIONS);
  }

  /** From now until the next page load, records uncaught errors and counts the messages that workers reply with. */
  async startRecording(): Promise<void> {
    await this.driver.executeScript(() => {
      const recording: Recording = { uncaughtErrors: [], workerMessageCount: 0 };
      Reflect.set(window, "recording", recording);
      addEventListener("error", ({ message }) => recording.uncaughtErrors.push(message));
      addEventListener("unhandledrejection", ({ reason }) => recording.uncaughtErrors.push(`${reason}`));
      const countMessage = () => recording.workerMessageCount++;
      Worker.prototype.postMessage = new Proxy(Worker.prototype.postMessage, {
        apply(postMessage, worker: Worker, args) {
          worker.addEventListener("message", countMessage);
          return Reflect.apply(postMessage, worker, args);
        },
      });
    });
  }

  getRecording(): Promise<Recording> {
    return this.driver.executeScript(() => Reflect.get(window, "recording"));
  }
}

interface Recording {
  uncaughtErrors: string[];
  workerMessageCount: number;
}
