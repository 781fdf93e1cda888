import hook from './injected/vitest.cjs?raw'
import { journalReader } from './journal.ts'
import type { Runner } from './runner.ts'

export const vitest: Runner = {
  scripts: { 'node_modules/vitest.cjs': hook },
  reader: () => journalReader('Vitest', 'vitest'),
}
