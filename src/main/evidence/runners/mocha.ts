import hook from './injected/mocha.cjs?raw'
import { journalReader } from './journal.ts'
import type { Runner } from './runner.ts'

export const mocha: Runner = {
  scripts: { 'node_modules/mocha.cjs': hook },
  reader: () => journalReader('Mocha', 'mocha'),
}
