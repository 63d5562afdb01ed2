import { defineConfig } from "vitest/config";

// `vitest run --mode on-demand` runs the tests that are too slow, or need too much, for every run.
export default defineConfig(({ mode }) => ({
  test: {
    include: [mode === "on-demand" ? "test/on-demand/**/*.test.js" : "test/**/*.test.{js,ts}"],
    exclude: mode === "on-demand" ? [] : ["test/on-demand/**", "**/node_modules/**"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
}));
