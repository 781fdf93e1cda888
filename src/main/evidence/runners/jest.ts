import hook from './injected/jest.cjs?raw'
import { journalReader } from './journal.ts'
import type { Runner } from './runner.ts'

export const jest: Runner = { scripts: { 'node_modules/jest.cjs': hook }, reader: () => journalReader('Jest', 'jest') }
