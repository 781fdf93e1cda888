import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['{src,scripts,test}/**/*.test.{ts,js}'], testTimeout: 60_000, hookTimeout: 60_000 },
})
