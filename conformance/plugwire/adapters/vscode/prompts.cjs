// Messages, lists and input boxes. Nobody is there to answer them, unless the runner says so.
"use strict";

/** @typedef {import("./driver.cjs").Line} Line */

/** @param {any} item A string, a MessageItem or a QuickPickItem. */
function choiceOf(item) {
  return typeof item === "object" && item !== null
    ? { label: item.label ?? item.title, description: item.description, detail: item.detail }
    : { label: item };
}

class Prompts {
  isHeld = false;
  #last = 0;
  /** @type {Map<number, (answer: string | undefined) => void>} */
  #open = new Map();

  /** @param {(line: Line) => void} report */
  constructor(report) {
    this.report = report;
  }

  /**
   * @param {Line} details
   * @returns {Promise<string | undefined>}
   */
  #ask(details) {
    const prompt = ++this.#last;
    this.report({ event: "prompt", prompt, ...details });
    return new Promise((resolve) =>
      this.isHeld ? this.#open.set(prompt, resolve) : resolve(undefined),
    );
  }

  /**
   * Gives back the extension's own item, as VS Code does.
   * @param {Line} details
   * @param {unknown[]} items
   */
  async #choose(details, items) {
    const choices = items.map(choiceOf);
    const answer = await this.#ask({ ...details, choices });
    return answer === undefined
      ? undefined
      : items[choices.findIndex(({ label }) => label === answer)];
  }

  /** @param {Line} action An answer_prompt. */
  answer({ prompt, answer }) {
    const resolve = this.#open.get(prompt);
    if (!resolve) {
      throw new Error("no such prompt waits for an answer");
    }
    this.#open.delete(prompt);
    resolve(answer);
  }

  /**
   * @param {"info" | "warning" | "error"} kind
   * @param {string} text
   * @param {any[]} rest Perhaps options, and then the buttons.
   */
  showMessage(kind, text, ...rest) {
    console.error("[message]", text);
    const hasOptions = typeof rest[0] !== "string" && !rest[0]?.title;
    return this.#choose({ kind, text }, rest.slice(hasOptions ? 1 : 0));
  }

  /**
   * @param {unknown[] | PromiseLike<unknown[]>} items
   * @param {import("vscode").QuickPickOptions} [options]
   */
  async showQuickPick(items, options) {
    const details = { kind: "pick", title: options?.title, placeholder: options?.placeHolder };
    const picked = await this.#choose(details, await items);
    return options?.canPickMany && picked !== undefined ? [picked] : picked;
  }

  /** @param {import("vscode").InputBoxOptions} [options] */
  showInputBox(options) {
    const { title, prompt, placeHolder, value, password } = options ?? {};
    return this.#ask({
      kind: "input",
      text: prompt,
      title,
      placeholder: placeHolder,
      value,
      password,
    });
  }
}

module.exports = { Prompts };
