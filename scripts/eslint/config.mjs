// ESLint's recommended rules, for the Node.js programs in the repository.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { "max-len": ["error", 100], curly: "error", eqeqeq: "error" },
  },
];
