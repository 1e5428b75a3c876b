// The browser tests. Each starts a real host of its own, so they run one at a time and are given long to wait.
//
// `--mode timing` runs the benchmark in their place, and `--mode pictures` takes the screenshots in docs/images.

import { defineConfig } from 'vitest/config'

export default defineConfig(({ mode }) => ({
  test: {
    include: [`plugin/web/tests/*.${mode}.ts`],
    globalSetup: 'plugin/web/tests/build.ts',
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 90_000 } },
  },
}))
