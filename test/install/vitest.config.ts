import { defineConfig } from 'vitest/config'

// Apart from the suite: each install needs the registry and a compiler, and takes up to minutes.
export default defineConfig({
  test: { include: ['test/install/*.check.ts'], reporters: 'verbose', testTimeout: 900_000, hookTimeout: 900_000 },
})
