import { readdirSync, readFileSync, statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { keysInMemory } from '../config/keys.ts'
import { createLog, LOG_BYTES } from './log.ts'
import { createRedactor } from './redactor.ts'

function openLog(environment = {}) {
  const files = scratch()
  const warrantHome = new WarrantHome(files.env)
  const redactor = createRedactor(warrantHome, () => ({ ...environment, PWD: files.project }))
  const log = createLog(warrantHome, redactor.redact)
  return { files, warrantHome, redactor, log, text: () => readFileSync(log.file, 'utf8') }
}

test('the log holds the fault, and neither a known key nor what looks like one', () => {
  const { files, redactor, log, text } = openLog({
    SHOP_TOKEN: 'plum-orchard-1',
    LLM: 'plum-orchard-2',
    EDITOR: 'some-editor',
  })
  files.write(
    '~/.warrant/config.toml',
    '[model_providers.own]\nenv_key = "LLM"\n[mcp_servers.db.env]\nDB_PASSWORD = "plum-orchard-3"\n',
  )
  redactor.watching(keysInMemory()).set('http://127.0.0.1', 'plum-orchard-4')
  const unknown = [
    'Authorization: Bearer plum.orchard5',
    'https://me:plum6@shop.example/?api_key=plum-orchard7&page=2',
    JSON.stringify({ 'x-api-key': 'plum-orchard8' }),
    `sk-plum${'9'.repeat(20)}`,
    '-----BEGIN RSA PRIVATE KEY-----\nplum\n-----END RSA PRIVATE KEY-----',
  ]
  const known = [1, 2, 3, 4].map((n) => `plum-orchard-${n}`)
  log.write(
    'main',
    new Error(`some-editor failed in ${files.project} with ${[...known, ...unknown].join(' and ')} at last`),
  )

  expect(text()).not.toContain('plum')
  for (const kept of [
    `main: Error: some-editor failed in ${files.project}`,
    'shop.example',
    'page=2',
    'at last',
    'log.test.ts',
  ])
    expect(text()).toContain(kept)
  expect(statSync(log.file).mode & 0o077).toBe(0)
})

test('the log keeps the latest faults in two bounded files, even when config.toml is broken', () => {
  const { files, warrantHome, log, text } = openLog()
  files.write('~/.warrant/config.toml', 'model = ')
  for (let n = 1; n <= 150; n++) log.write('window', `fault ${n} ${'x '.repeat(20_000)}`)
  const logs = readdirSync(warrantHome.root).filter((name) => name.endsWith('.log'))
  expect(logs).toEqual(['warrant.log', 'warrant.old.log'])
  for (const name of logs) expect(statSync(warrantHome.file(name)).size).toBeLessThanOrEqual(LOG_BYTES)
  expect(text()).toContain('window: fault 150 ')
})
