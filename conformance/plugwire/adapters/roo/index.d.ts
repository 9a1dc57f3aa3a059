// The types of "roo-code-extension-api", version 1.0.0.

export type TargetType = "llm_output" | "file_content" | "code_diff" | "generic_text";
export type Severity = "critical" | "error" | "warning" | "info";
export type Permission = "workspace:read" | "workspace:write" | "network" | "secrets";

export interface LLMMessage {
  role: "user" | "assistant" | "system";
  content: string;
  /** ISO 8601. */
  timestamp: string;
  metadata?: Record<string, unknown>;
}

export interface TaskContext {
  /** Empty before the first task. */
  taskId: string;
  userPrompt: string;
  currentMode: string;
  workspaceRoot: string;
  activeFiles: string[];
  /** Oldest first. */
  llmInteractionHistory: LLMMessage[];
  rooCodeEnvironment: {
    version: string;
    operatingSystem: string;
    activeTerminals: Record<string, unknown>[];
  };
}

export interface AnalysisTarget {
  /** A later version may have further types. */
  targetType: TargetType | (string & {});
  /** Untrusted text. */
  content: string;
  /** Absolute, and inside `workspaceRoot`. */
  filePath?: string;
  languageId?: string;
  metadata?: Record<string, unknown>;
}

/** Lines count from 1, characters from 0 as a string's indexes do. The end is excluded. */
export interface Range {
  startLine: number;
  startCharacter: number;
  endLine: number;
  endCharacter: number;
}

export interface SuggestedAction {
  actionId: string;
  description: string;
  command?: string;
  arguments?: unknown[];
}

export interface DetectedError {
  /** The manifest's `name`. */
  extensionId: string;
  errorCode: string;
  description: string;
  severity: Severity;
  /** From 0 to 1. */
  confidenceScore: number;
  filePath?: string;
  range?: Range;
  suggestedActions?: SuggestedAction[];
  metadata?: Record<string, unknown>;
}

export interface ErrorDetector {
  detect(
    taskContext: TaskContext,
    analysisTarget: AnalysisTarget,
  ): Promise<DetectedError[] | null> | DetectedError[] | null;
}

export interface Disposable {
  dispose(): void;
}

export interface Extensions {
  /** Throws if the manifest does not declare the id, or if it is registered already. */
  registerErrorDetector(detectorId: string, detector: ErrorDetector): Disposable;
  log(level: "info" | "warn" | "error", message: string, extensionId?: string): void;
  /** One setting by its key. Without a key, or with the extension's name, all of them. */
  getConfiguration(section?: string): any;
  showInformationMessage(message: string): void;
  showWarningMessage(message: string): void;
  showErrorMessage(message: string): void;
}

/** Private to the extension. Each call is rejected without the permission `secrets`. */
export interface SecretStorage {
  get(key: string): Promise<string | undefined>;
  store(key: string, value: string): Promise<void>;
  delete(key: string): Promise<void>;
}

export interface ExtensionContext {
  readonly roo: typeof roo;
  readonly extensionId: string;
  readonly extensionPath: string;
  /** Those that the user has granted. */
  readonly permissions: readonly Permission[];
  readonly secrets: SecretStorage;
  /** Disposed of after `deactivate`, last first. */
  readonly subscriptions: Disposable[];
}

export const roo: { readonly extensions: Extensions };
