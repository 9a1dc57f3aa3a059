// Messages, lists and input boxes. Nobody is there to answer them, unless the runner says so.
"use strict";

const { complete } = require("./surface.cjs");
const { EventEmitter } = require("./values/events.cjs");

/** @typedef {import("./driver.cjs").Line} Line */

/** It serves as a name, a number and a port. */
const TYPED = "1";
const SEPARATOR = -1;

/** @param {any} item A string, a MessageItem or a QuickPickItem. */
function choiceOf(item) {
  return typeof item === "object" && item !== null
    ? { label: item.label ?? item.title, description: item.description, detail: item.detail }
    : { label: item };
}

class Prompts {
  isHeld = false;
  /** How many more lists and input boxes get an answer. */
  toAccept = 0;
  #last = 0;
  /** @type {Map<number, (answer: string | undefined) => void>} */
  #open = new Map();

  /** @param {(line: Line) => void} report */
  constructor(report) {
    this.report = report;
  }

  /**
   * A message is never accepted, since it may ask whether to do something drastic.
   * @param {Line} details
   * @returns {Promise<string | undefined>}
   */
  #ask(details) {
    const prompt = ++this.#last;
    this.report({ event: "prompt", prompt, ...details });
    if (["pick", "input"].includes(details.kind) && this.toAccept > 0) {
      this.toAccept--;
      return Promise.resolve(details.choices ? details.choices[0]?.label : details.value || TYPED);
    }
    return new Promise((resolve) =>
      this.isHeld ? this.#open.set(prompt, resolve) : resolve(undefined),
    );
  }

  /**
   * Gives back the extension's own item, as VS Code does.
   * @param {Line} details
   * @param {any[]} offered
   */
  async #choose(details, offered) {
    const items = offered.filter((each) => each?.kind !== SEPARATOR);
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
  async showInputBox(options) {
    const { title, prompt, placeHolder, value, password } = options ?? {};
    const typed = await this.#ask({
      kind: "input",
      text: prompt,
      title,
      placeholder: placeHolder,
      value,
      password,
    });
    /** @type {any} */
    const objection = typed !== undefined && (await options?.validateInput?.(typed));
    return objection && (objection.severity ?? 3) === 3 ? undefined : typed;
  }

  /**
   * The same two prompts as objects, which the extension fills and then shows.
   * @param {"QuickPick" | "InputBox"} shape
   */
  create(shape) {
    const [accepts, hides, selections, values] = Array.from(
      { length: 4 },
      () => new EventEmitter(),
    );
    let isShown = false;
    const hide = () => void (isShown && ((isShown = false), hides.fire()));
    const ask = async () => {
      const options = { ...prompt, placeHolder: prompt.placeholder, canPickMany: true };
      /** @type {any} */
      const answer = await (shape === "QuickPick"
        ? this.showQuickPick(prompt.items, options)
        : this.showInputBox(options));
      if (answer === undefined) {
        return hide();
      }
      if (shape === "QuickPick") {
        selections.fire((prompt.selectedItems = prompt.activeItems = answer));
      } else {
        values.fire((prompt.value = answer));
      }
      accepts.fire();
    };
    /** @type {any} */
    const prompt = {
      ...{ value: "", enabled: true, hide, dispose: hide },
      show: () => void (isShown || ((isShown = true), setImmediate(ask))),
      onDidAccept: accepts.event,
      onDidHide: hides.event,
      onDidChangeValue: values.event,
      ...(shape === "QuickPick" && { onDidChangeSelection: selections.event }),
    };
    return complete(prompt, shape, { isBlank: true });
  }
}

module.exports = { Prompts };
