import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import config from '../oxlint.config.ts'

const project = join(import.meta.dirname, '..')

const banned = [
  ['src/main/store/upward.ts', '../threads/turn.ts'],
  ['src/main/sandbox/views/upward.ts', '../../tools/exec.ts'],
  ['src/main/api/window.ts', '../../renderer/app.ts'],
  ['src/main/cli/desktop.ts', 'electron'],
  ['src/main/cli/engine.ts', '../store/database.ts'],
  ['src/renderer/desktop.ts', 'electron'],
  ['src/renderer/node.ts', 'node:fs'],
  ['src/renderer/node-subpath.ts', 'node:fs/promises'],
  ['src/renderer/bare-node.ts', 'fs'],
  ['src/renderer/engine.ts', '../main/api/table.ts'],
  ['src/renderer/features/review/node.ts', 'node:fs'],
  ['src/renderer/features/review/upward.ts', '../../shell/App.tsx'],
  ['src/renderer/features/review/earlier-feature.ts', '../composer/index.ts'],
  ['src/renderer/features/composer/insides.ts', '../review/comments.ts'],
  ['src/renderer/features/settings/mcp/insides.ts', '../../approvals/Sheet.tsx'],
  ['src/renderer/ui/feature.ts', '../features/review/index.ts'],
  ['src/renderer/state/upward.ts', '../ui/Button.tsx'],
  ['src/renderer/connection/upward.ts', '../state/view.ts'],
  ['src/shared/node.ts', 'node:path'],
  ['src/preload/engine.ts', '../main/api/table.ts'],
  ['src/main/agent/cycle-a.ts', './cycle-b.ts'],
  ['src/main/agent/cycle-b.ts', './cycle-a.ts'],
]
const allowed = [
  ['src/main/threads/downward.ts', '../store/database.ts'],
  ['src/main/desktop/window.ts', 'electron'],
  ['src/renderer/protocol.ts', '../shared/ids.ts'],
  ['src/renderer/shell/feature.ts', '../features/review/ChangesTab.tsx'],
  ['src/renderer/features/composer/later-feature.ts', '../review/index.ts'],
  ['src/renderer/features/review/downward.ts', '../../state/view.ts'],
]

let faulted = []
beforeAll(() => {
  const scratch = mkdtempSync(join(tmpdir(), 'warrant-imports-'))
  for (const name of ['oxlint.config.ts', 'package.json']) cpSync(join(project, name), join(scratch, name))
  symlinkSync(join(project, 'node_modules'), join(scratch, 'node_modules'))
  for (const [file, source] of [...banned, ...allowed]) {
    mkdirSync(dirname(join(scratch, file)), { recursive: true })
    writeFileSync(join(scratch, file), `import * as imported from '${source}'\nexport const value = [imported]\n`)
  }
  const oxlint = join(project, 'node_modules/oxlint/bin/oxlint')
  const { stdout } = spawnSync(process.execPath, [oxlint, '--format=json', 'src'], { cwd: scratch, encoding: 'utf8' })
  const rules = /no-restricted-imports|no-cycle|prefer-node-protocol/
  faulted = JSON.parse(stdout).diagnostics.flatMap(({ code, filename }) => (rules.test(code) ? [filename] : []))
  return () => rmSync(scratch, { recursive: true })
})

test.for(banned)('%s may not import %s', ([file]) => {
  expect(faulted).toContain(file)
})

test.for(allowed)('%s may import %s', ([file]) => {
  expect(faulted).not.toContain(file)
})

test.for(['src/renderer', 'src/renderer/features'])('every folder of %s has its place in the order', (parent) => {
  const ruled = config.overrides.flatMap(({ files }) => files)
  const unruled = readdirSync(join(project, parent), { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && entry.name !== 'public')
    .filter(({ name }) => !ruled.includes(`${parent}/${name}/**`))
  expect(unruled.map(({ name }) => name)).toEqual([])
})
