import { join } from 'node:path'
import journal from './injected/journal.cjs?raw'
import hook from './injected/node-test.cjs?raw'
import shim from './injected/node.sh?raw'
import preload from './injected/preload.cjs?raw'
import { journalReader } from './journal.ts'
import type { Runner } from './runner.ts'

/** Its preload also starts the hooks of the other runners on Node. In `node_modules`, they stay out of coverage. */
export const nodeTest: Runner = {
  scripts: {
    'node_modules/preload.cjs': preload,
    'node_modules/journal.cjs': journal,
    'node_modules/node-test.cjs': hook,
    'shims/node/node': shim,
  },
  options: (folder) => ({ NODE_OPTIONS: `--require ${JSON.stringify(join(folder, 'node_modules', 'preload.cjs'))}` }),
  reader: () => journalReader('node:test', 'node-test'),
}
