import { createRequire } from "node:module";

// The packages are installed in .cache, where an import would not find them.
const require = createRequire(new URL("../../.cache/npm/lint/", import.meta.url));
const js = require("@eslint/js");
const globals = require("globals");

export default [
  { ignores: [".cache/", "bin/"] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  // A .js file is a classic script in a page, and a .mjs file is a module, as are the parts of the helper.
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  {
    files: ["bridges/browser/page/helper/*.js"],
    languageOptions: { sourceType: "module", globals: { token: "readonly", flag: "readonly" } },
  },
  { files: ["**/*.mjs"], ignores: ["**/testdata/**"], languageOptions: { globals: globals.node } },
  { files: ["**/testdata/**/*.mjs"], languageOptions: { globals: globals.browser } },
];
