// ESLint's recommended rules, for the repository's Node.js programs and pages.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { "max-len": ["error", 100], curly: "error", eqeqeq: "error" },
  },
  { files: ["examples/*/page/*.js"], languageOptions: { globals: globals.browser } },
];
