// Events, and the ways to end things.
"use strict";

class Disposable {
  #callback;

  /** @param {(() => unknown) | undefined} callback */
  constructor(callback) {
    this.#callback = callback;
  }

  /** @param {({dispose?: () => unknown} | undefined)[]} parts */
  static from(...parts) {
    return new Disposable(() => parts.forEach((part) => part?.dispose?.()));
  }

  dispose() {
    const callback = this.#callback;
    this.#callback = undefined;
    callback?.();
  }
}

/** @typedef {(listener: (value: any) => unknown, self?: unknown, disposables?: Disposable[]) => Disposable} Event */

class EventEmitter {
  /** @type {Set<(value: unknown) => unknown> | undefined} */
  #listeners = new Set();

  /** @type {Event} */
  event = (listener, self, disposables) => {
    /** @param {unknown} value */
    const bound = (value) => listener.call(self, value);
    const subscription = new Disposable(() => this.#listeners?.delete(bound));
    this.#listeners?.add(bound);
    disposables?.push(subscription);
    return subscription;
  };

  /**
   * A listener that throws is logged, and keeps no other from its turn.
   * @param {unknown} [value]
   */
  fire(value) {
    for (const listener of [...(this.#listeners ?? [])]) {
      try {
        void (this.#listeners?.has(listener) && listener(value));
      } catch (error) {
        console.error("a listener failed:", error);
      }
    }
  }

  dispose() {
    this.#listeners = undefined;
  }
}

class CancellationTokenSource {
  #emitter = new EventEmitter();

  token = {
    isCancellationRequested: false,
    /** @type {Event} */
    onCancellationRequested: (listener, self, disposables) => {
      if (!this.token.isCancellationRequested) {
        return this.#emitter.event(listener, self, disposables);
      }
      const late = setTimeout(() => listener.call(self, undefined));
      return new Disposable(() => clearTimeout(late));
    },
  };

  cancel() {
    this.token.isCancellationRequested = true;
    this.#emitter.fire();
    this.dispose();
  }

  dispose() {
    this.#emitter.dispose();
  }
}

class CancellationError extends Error {
  constructor() {
    super("Canceled");
    this.name = this.message;
  }
}

module.exports = { CancellationError, CancellationTokenSource, Disposable, EventEmitter };
