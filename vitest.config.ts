import { globSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

const files = globSync('{src,scripts,test}/**/*.test.{ts,js}')
/** Loading the engine costs more than most files' tests, so files share a process unless they mock a module. */
const needsOwnProcess = (file: string): boolean => /\bvi\.mock\(/.test(readFileSync(file, 'utf8'))

export default defineConfig({
  test: {
    // Most tests wait for child processes, so even two cores keep three busy.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    testTimeout: 120_000,
    hookTimeout: 60_000,
    restoreMocks: true,
    unstubEnvs: true,
    projects: [
      {
        extends: true,
        test: { name: 'shared', isolate: false, include: files.filter((file) => !needsOwnProcess(file)) },
      },
      { extends: true, test: { name: 'alone', include: files.filter(needsOwnProcess) } },
    ],
  },
})
