import { defineConfig } from 'vitest/config'

// Apart from the suite, which must not need these tools.
export default defineConfig({
  test: { include: ['test/runners/*.check.ts'], reporters: 'verbose', testTimeout: 300_000, fileParallelism: false },
})
