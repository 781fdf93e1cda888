import hook from './injected/unittest_hook.py?raw'
import { journalReader } from './journal.ts'
import type { Runner } from './runner.ts'

export const unittest: Runner = {
  scripts: { 'unittest_hook.py': hook },
  reader: () => journalReader('unittest', 'unittest'),
}
