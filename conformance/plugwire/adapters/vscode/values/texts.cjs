// Texts that are built piece by piece.
"use strict";

class MarkdownString {
  constructor(value = "", supportThemeIcons = false) {
    this.value = value;
    this.supportThemeIcons = supportThemeIcons;
  }

  /** @param {string} text */
  appendText(text) {
    const shown = this.supportThemeIcons ? text.replace(/\$\([\w~-]+\)/g, "\\$&") : text;
    const escaped = shown.replace(/[\\`*_{}[\]()#+\-!~]/g, "\\$&").replaceAll(">", "\\>");
    return this.appendMarkdown(escaped.replace(/[ \t]/g, "&nbsp;").replaceAll("\n", "\n\n"));
  }

  /** @param {string} markdown */
  appendMarkdown(markdown) {
    this.value += markdown;
    return this;
  }

  /** @param {string} code */
  appendCodeblock(code, language = "") {
    const longest = Math.max(2, ...(code.match(/^`+/gm) ?? []).map((run) => run.length));
    const fence = "`".repeat(longest + 1);
    return this.appendMarkdown(`\n${fence}${language}\n${code}\n${fence}\n`);
  }
}

/** @typedef {string | ((snippet: SnippetString) => unknown)} Content */

class SnippetString {
  #nextStop = 1;

  constructor(value = "") {
    this.value = value;
  }

  /** @param {string} text */
  #append(text) {
    this.value += text;
    return this;
  }

  /** @param {Content} content */
  #spell(content) {
    if (typeof content === "string") {
      return content.replace(/[$}\\]/g, "\\$&");
    }
    const nested = new SnippetString();
    nested.#nextStop = this.#nextStop;
    content(nested);
    this.#nextStop = nested.#nextStop;
    return nested.value;
  }

  /** @param {string} text */
  appendText(text) {
    return this.#append(this.#spell(text));
  }

  appendTabstop(number = this.#nextStop++) {
    return this.#append(`$${number}`);
  }

  /** @param {Content} content */
  appendPlaceholder(content, number = this.#nextStop++) {
    return this.#append(`\${${number}:${this.#spell(content)}}`);
  }

  /** @param {string[]} choices */
  appendChoice(choices, number = this.#nextStop++) {
    return this.#append(`\${${number}|${choices.map((each) => each.replace(/[|\\,]/g, "\\$&"))}|}`);
  }

  /**
   * @param {string} name
   * @param {Content} [fallback]
   */
  appendVariable(name, fallback = "") {
    const text = this.#spell(fallback);
    return this.#append(`\${${name}${text && `:${text}`}}`);
  }
}

module.exports = { MarkdownString, SnippetString };
