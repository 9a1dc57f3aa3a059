// Places in a text. As in VS Code, their members are getters, and their JSON has a form of its own.
"use strict";

/** @typedef {{line: number, character: number}} Point */

/** @param {string} what */
function illegal(what) {
  return new Error(`Illegal argument: ${what}`);
}

class Position {
  /**
   * @param {number} line
   * @param {number} character
   */
  constructor(line, character) {
    if (line < 0 || character < 0) {
      throw illegal(`${line < 0 ? "line" : "character"} must be non-negative`);
    }
    this._line = line;
    this._character = character;
  }

  get line() {
    return this._line;
  }

  get character() {
    return this._character;
  }

  /** @param {Point} other */
  compareTo(other) {
    return Math.sign(this.line - other.line || this.character - other.character);
  }

  /** @param {Point} other */
  isBefore(other) {
    return this.compareTo(other) < 0;
  }

  /** @param {Point} other */
  isBeforeOrEqual(other) {
    return this.compareTo(other) <= 0;
  }

  /** @param {Point} other */
  isAfter(other) {
    return this.compareTo(other) > 0;
  }

  /** @param {Point} other */
  isAfterOrEqual(other) {
    return this.compareTo(other) >= 0;
  }

  /** @param {Point} other */
  isEqual(other) {
    return this.compareTo(other) === 0;
  }

  /**
   * @param {number | {lineDelta?: number, characterDelta?: number}} [lines]
   * @param {number} [characters]
   */
  translate(lines, characters) {
    const { lineDelta = 0, characterDelta = 0 } =
      typeof lines === "object" ? lines : { lineDelta: lines, characterDelta: characters };
    return this.with(this.line + lineDelta, this.character + characterDelta);
  }

  /**
   * @param {number | Partial<Point>} [first]
   * @param {number} [second]
   * @returns {Position}
   */
  with(first, second) {
    const { line = this.line, character = this.character } =
      typeof first === "object" ? first : { line: first, character: second };
    return this.isEqual({ line, character }) ? this : new Position(line, character);
  }

  toJSON() {
    return { line: this.line, character: this.character };
  }
}

/** @type {(value: any) => boolean} */
const isPoint = (value) => typeof value?.line === "number" && typeof value.character === "number";

/**
 * @param {any[]} parts Two positions, or four numbers.
 * @returns {Position[]}
 */
function twoPositions(parts) {
  if (parts.length >= 4 && parts.slice(0, 4).every((each) => typeof each === "number")) {
    return [new Position(parts[0], parts[1]), new Position(parts[2], parts[3])];
  }
  if (!isPoint(parts[0]) || !isPoint(parts[1])) {
    throw new Error("Invalid arguments");
  }
  return parts
    .slice(0, 2)
    .map((each) => (each instanceof Position ? each : new Position(each.line, each.character)));
}

class Range {
  /** @param {any[]} parts */
  constructor(...parts) {
    const [start, end] = twoPositions(parts).sort((one, other) => one.compareTo(other));
    this._start = start;
    this._end = end;
  }

  get start() {
    return this._start;
  }

  get end() {
    return this._end;
  }

  get isEmpty() {
    return this.start.isEqual(this.end);
  }

  get isSingleLine() {
    return this.start.line === this.end.line;
  }

  /**
   * @param {any} place A position or a range.
   * @returns {boolean}
   */
  contains(place) {
    if (isPoint(place?.start)) {
      return this.contains(place.start) && this.contains(place.end);
    }
    return isPoint(place) && this.start.isBeforeOrEqual(place) && this.end.isAfterOrEqual(place);
  }

  /** @param {Range} other */
  isEqual(other) {
    return this.start.isEqual(other.start) && this.end.isEqual(other.end);
  }

  /** @param {Range} other */
  intersection(other) {
    const start = this.start.isAfter(other.start) ? this.start : other.start;
    const end = this.end.isBefore(other.end) ? this.end : other.end;
    return start.isAfter(end) ? undefined : new Range(start, end);
  }

  /** @param {Range} other */
  union(other) {
    const start = this.start.isBefore(other.start) ? this.start : other.start;
    return this.with(start, this.end.isAfter(other.end) ? this.end : other.end);
  }

  /**
   * @param {any} [first] The start, or an object with `start` and `end`.
   * @param {Position} [second]
   * @returns {Range}
   */
  with(first, second) {
    const { start = this.start, end = this.end } =
      first && !isPoint(first) ? first : { start: first, end: second };
    return this.start.isEqual(start) && this.end.isEqual(end) ? this : new Range(start, end);
  }

  /** @returns {unknown} */
  toJSON() {
    return [this.start, this.end];
  }
}

class Selection extends Range {
  /** @param {any[]} parts */
  constructor(...parts) {
    const [anchor, active] = twoPositions(parts);
    super(anchor, active);
    this._anchor = anchor;
    this._active = active;
  }

  get anchor() {
    return this._anchor;
  }

  get active() {
    return this._active;
  }

  get isReversed() {
    return this.anchor.isAfterOrEqual(this.active);
  }

  toJSON() {
    return { start: this.start, end: this.end, active: this.active, anchor: this.anchor };
  }
}

/** @type {(place: any) => Range} */
const rangeOf = (place) =>
  isPoint(place) ? new Range(place, place) : new Range(place.start, place.end);

class Location {
  /**
   * @param {import("./uri.cjs").Uri} uri
   * @param {Range | Position} place
   */
  constructor(uri, place) {
    this.uri = uri;
    this.range = place && (place instanceof Range ? place : rangeOf(place));
  }
}

module.exports = { Location, Position, Range, Selection, illegal, rangeOf };
