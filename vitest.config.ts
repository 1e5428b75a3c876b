// The browser tests. Each starts a real host of its own, so only two run at once, and they are given long to wait.
//
// `--mode timing` runs the benchmark in their place, and `--mode pictures` takes the screenshots in docs/images.

import { defineConfig } from 'vitest/config'

export default defineConfig(({ mode }) => ({
  test: {
    include: [`plugin/web/tests/*.${mode}.ts`],
    globalSetup: 'plugin/web/tests/build.ts',
    maxWorkers: 2,
    testTimeout: 300_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 90_000 } },
  },
}))
