import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", ".venv/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { curly: "error", eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["**/*.js", "**/*.cjs"], languageOptions: { sourceType: "commonjs" } },
];
