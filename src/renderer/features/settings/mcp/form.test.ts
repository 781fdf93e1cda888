import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { lineOf, problemsOf, settingsOf, typedOf, wordsOf } from './form.ts'

test('a command line splits at spaces outside quotes, and any arguments survive being shown as one', async () => {
  expect(wordsOf(` C:\\bin\\srv.exe --root="my files" '$HOME' "" `)).toEqual([
    'C:\\bin\\srv.exe',
    '--root=my files',
    '$HOME',
    '',
  ])
  expect(wordsOf('srv "my files')).toBeNull()
  const word = fc.string({ unit: fc.constantFrom('a', ' ', '"', "'", '\\', '$', '\n') })
  for (const words of await fc.sample(fc.array(word), { seed: 7 })) expect(wordsOf(lineOf(words))).toEqual(words)
})

test('a server that is opened and saved is unchanged, its hidden secrets included', () => {
  const secret = { name: 'KEY', from: 'secret', value: null }
  for (const transport of [
    { kind: 'stdio', command: '/my tools/srv', args: ["it's"], cwd: '/srv', env: [secret], trustWritable: true },
    { kind: 'http', url: 'https://example.org/mcp', token: { from: 'secret', value: null }, headers: [secret] },
  ]) {
    const settings = { name: 'docs', transport, required: true, startupTimeoutSec: 2.5, toolTimeoutSec: null }
    expect(Object.values(problemsOf(typedOf(settings), [])).filter(Boolean)).toEqual([])
    expect(settingsOf(typedOf(settings))).toEqual(settings)
  }
})

test('each mistake is named at its own field', () => {
  const value = { name: 'A', from: 'text', value: '1' }
  const typed = { ...typedOf(null), name: 'docs ', line: 'KEY=1 srv', env: [value, value], call: '1m', url: 'x.org' }
  expect(problemsOf(typed, ['docs'])).toEqual({
    name: expect.stringContaining('Another server'),
    line: expect.stringContaining('variables'),
    env: expect.stringContaining('twice'),
    call: expect.stringContaining('seconds'),
  })
  expect(problemsOf({ ...typed, kind: 'http', call: '' }, [])).toEqual({ url: expect.stringContaining('https://') })
})
