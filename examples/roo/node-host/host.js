// Chooses the detectors for a target, and sends their findings where they belong.
"use strict";

const path = require("node:path");
const { Extension } = require("./extension.js");
const { detectorsOf, readManifests, wire } = require("./manifest.js");

/** @typedef {import("./manifest.js").Members} Members */

const SEVERITIES = ["info", "warning", "error", "critical"];

/** @param {string[] | undefined} list @param {string | undefined} value */
const admits = (list, value) => !list || value === undefined || list.includes(value);

/** The suggested action that needs no validator. @param {Members} error @param {Members} policy */
function approvalOf(error, policy = {}) {
  const { enabled, minConfidence = 0.9, maxSeverity = "info", allowedCommands = [] } = policy;
  const isMild = SEVERITIES.indexOf(error.severity) <= SEVERITIES.indexOf(maxSeverity);
  /** @type {Members[]} */
  const suggested = error.suggestedActions ?? [];
  const allowed = suggested.find((each) => allowedCommands.includes(each.command));
  return enabled && isMild && error.confidenceScore >= minConfidence ? allowed : undefined;
}

class Host {
  /** @type {Members} */
  settings = {};
  /** By target. @type {Map<string, Members[]>} */
  problems = new Map();
  /** @type {WeakSet<Members>} */
  approved = new WeakSet();
  lastNumber = 0;

  /**
   * @param {string} root The workspace.
   * @param {string} extensions A folder of them.
   * @param {string[]} allowed The permissions that the user agrees to.
   * @param {(event: Members) => void} report
   */
  constructor(root, extensions, allowed, report) {
    this.root = root;
    this.allowed = allowed;
    this.report = report;
    const version = wire.protocol.constants.api_version;
    /** @type {Members} */
    this.context = {
      taskId: "",
      userPrompt: "",
      currentMode: "code",
      workspaceRoot: root,
      activeFiles: [],
      llmInteractionHistory: [],
      rooCodeEnvironment: { version, operatingSystem: process.platform, activeTerminals: [] },
    };
    /** @type {Extension[]} */
    this.extensions = [...readManifests(extensions)].map((each) => new Extension(this, ...each));
  }

  /** @param {string} name `EXTENSION` or `EXTENSION/DETECTOR`. */
  isDisabled(name) {
    return Boolean(this.settings.disabled?.includes(name));
  }

  /** @param {string} event */
  happen(event) {
    this.extensions.forEach((each) => each.wake(event));
  }

  /** @param {string} file */
  confined(file) {
    const whole = path.resolve(this.root, file);
    if (!whole.startsWith(this.root + path.sep)) {
      throw new Error(`${file} is outside the workspace`);
    }
    return whole;
  }

  /** @param {Members} settings */
  configure(settings) {
    this.settings = settings;
    for (const each of this.extensions) {
      const tell = () => {
        const { session, configuration } = each;
        return session?.connection.sendNotification("configurationChanged", { configuration });
      };
      // One that has stopped cannot be told.
      each.ready.then(this.isDisabled(each.name) ? () => each.deactivate() : tell).catch(() => {});
    }
  }

  /** @param {Extension} extension @param {Members} target */
  chosen({ name, manifest, session }, { targetType, languageId }) {
    return detectorsOf(manifest)
      .filter(({ id }) => session?.registered.has(id) && !this.isDisabled(`${name}/${id}`))
      .filter(({ targetTypes }) => admits(targetTypes, targetType))
      .filter(({ targetLanguageIds }) => admits(targetLanguageIds, languageId))
      .filter(({ targetModes }) => admits(targetModes, this.context.currentMode));
  }

  /** @param {Members} given */
  async analyze(given) {
    /** @type {Members} */
    const target = { ...given, filePath: given.filePath && this.confined(given.filePath) };
    if (target.languageId) {
      this.happen(`onLanguage:${target.languageId}`);
    }
    this.happen(`onAnalysisTarget:${target.targetType}`);
    const params = { taskContext: this.context, analysisTarget: target };
    const calls = this.extensions.map(async (each) => {
      await each.ready;
      const chosen = this.chosen(each, target);
      return Promise.all(chosen.map(({ id }) => each.detect({ detectorId: id, ...params })));
    });
    /** @type {Members[]} */
    const findings = [];
    const detectors = (await Promise.all(calls)).flat().map(({ errors, ...contribution }) => {
      const { extension, detector } = contribution;
      for (const error of errors) {
        findings.push({ number: ++this.lastNumber, extension, detector, error });
      }
      return { ...contribution, findings: errors.length };
    });
    this.problems.set(target.filePath ?? target.targetType, findings);
    findings.forEach((each) => this.consider(each));
    return { findings, detectors };
  }

  /** @param {Members} finding */
  consider(finding) {
    const { number, extension, error } = finding;
    const suggestion = approvalOf(error, this.settings.autoApproval);
    if (suggestion) {
      this.approved.add(finding);
      this.report({ event: "approved", by: "policy", finding: number, extension, suggestion });
    }
  }

  get findings() {
    return [...this.problems.values()].flat();
  }

  get queue() {
    const isOff = (/** @type {Members} */ { extension, detector }) =>
      this.isDisabled(extension) || this.isDisabled(`${extension}/${detector}`);
    return this.findings.filter((each) => !this.approved.has(each) && !isOff(each));
  }
}

module.exports = { Host };
