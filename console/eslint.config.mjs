// The rules for all the repository's JavaScript, and stricter ones for the console's TypeScript.
import { fileURLToPath } from "node:url";
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
  js.configs.recommended,
  { rules: { curly: "error", eqeqeq: "error" } },
  {
    files: ["**/*.{js,mjs,cjs}"],
    languageOptions: { globals: globals.node },
    rules: { "max-len": ["error", 100] },
  },
  { files: ["examples/*/page/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["**/*.{ts,tsx}"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: {
        projectService: true,
        tsconfigRootDir: fileURLToPath(new URL(".", import.meta.url)),
      },
    },
    rules: {
      // Prettier wraps code, but not a long text or comment.
      "max-len": ["error", 100],
      "no-restricted-syntax": [
        "error",
        {
          selector: ":matches(Identifier, JSXIdentifier)[name=/(inner|outer|Adjacent)HTML$/i]",
          message: "Names, headers and bodies come from anyone, so markup is never made from text.",
        },
      ],
    },
  },
);
