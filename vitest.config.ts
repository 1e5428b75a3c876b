// The browser tests. Each starts a real host of its own, so they run one at a time and are given long to wait.

import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['plugin/web/tests/*.test.ts'],
    globalSetup: 'plugin/web/tests/build.ts',
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 90_000 } },
  },
})
