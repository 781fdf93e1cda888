import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import which from 'which'
import { deniedBy, isAllowed, normalizePrefix, proposeRules } from './command-rules.ts'
import { findDestruction } from '../shell/destructive.ts'
import { readCommand } from '../shell/read.ts'
import { quoteWords, textsOf } from '../shell/words.ts'

const seed = 20_260_114
const runs = Number(process.env.WARRANT_SEEDS ?? 240)
const where = { outside: false, cwd: '/project', canEnter: async () => true }
const allow = (prefix) => ({ effect: 'allow', prefix })

const fragment = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(' ', ' a', 'b', ' bad', '; good run', ' && good run ', '|good run ') },
  { weight: 2, arbitrary: fc.constantFrom(` 'a;bad'`, ' "a\\"b"', `"'"`, '""', '\\;', ' \\\n', ' 2>&1', '\ngood run') },
  { weight: 3, arbitrary: fc.constantFrom(...'\'"\\\n\t\r;&|#$`(){}[]<>*?~!=,:%2-'.split('')) },
  fc.constantFrom('$(bad)', '`bad`', '\n\\bad', '\\\n', ' >/dev/null', ' &>/dev/null', '{a,b}', `$'a'`, '<<a', 'good'),
)
const soup = fc.array(fragment, { maxLength: 8 }).map((fragments) => `good run${fragments.join('')}`)

/** Programs that only log their arguments are all that bash can find. */
function createStubs() {
  const folder = mkdtempSync(join(tmpdir(), 'warrant-rules-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const [bin, cwd, logs] = ['bin', 'cwd', 'logs'].map((name) => join(folder, name))
  for (const path of [bin, cwd]) mkdirSync(path)
  writeFileSync(join(cwd, 'a'), '')
  for (const name of ['good', 'bad', 'a', 'b']) {
    writeFileSync(join(bin, name), `#!/bin/sh\nprintf '%s\\0' ${name} "$@" > "$LOGS/$$"\n`, { mode: 0o755 })
  }
  const bash = which.sync('bash')
  return (command) => {
    mkdirSync(logs)
    const env = { PATH: bin, LOGS: logs, HOME: cwd }
    const { stderr } = spawnSync(bash, ['--norc', '-c', command], { cwd, env, encoding: 'utf8' })
    const calls = readdirSync(logs).map((name) => readFileSync(join(logs, name), 'utf8').split('\0').slice(0, -1))
    rmSync(logs, { recursive: true })
    return { calls, stderr, files: readdirSync(cwd) }
  }
}

test('real bash runs an allowed command exactly as it was read, and only with an allowed prefix', async () => {
  const run = createStubs()
  let ran = 0
  const property = fc.asyncProperty(soup, async (command) => {
    const read = await readCommand(command)
    if (!(await isAllowed(read, [allow('good run')], where))) return
    const { calls, stderr, files } = run(command)
    ran++
    expect({ stderr, files }).toEqual({ stderr: '', files: ['a'] })
    expect(calls.length).toBeGreaterThan(0)
    for (const call of calls) {
      expect(call.slice(0, 2)).toEqual(['good', 'run'])
      expect(read.plain.map((part) => textsOf(part.words))).toContainEqual(call)
    }
  })
  await fc.assert(property, { seed, numRuns: runs })
  expect(ran).toBeGreaterThan((runs * 3) / 16)
})

test('a denied command that real bash runs is found, however it is quoted and nested', async () => {
  const run = createStubs()
  const nesting = fc.constantFrom(
    (inner) => `good && ${inner}`,
    (inner) => `good\n${inner}`,
    (inner) => `( ${inner} ) | good`,
    (inner) => `good "$( ${inner} )"`,
    (inner) => `A=$( ${inner} )`,
    (inner) => `if good; then ${inner}; fi`,
    (inner) => `for a in b; do ${inner}; done`,
    (inner) => `{ ${inner}; } 2>&1`,
    (inner) => `eval ${quoteWords([inner])}`,
    (inner) => `command eval ${quoteWords([inner])}`,
  )
  const spelling = fc.constantFrom(
    'bad x',
    '\\bad x',
    `b'a'd "x"`,
    `$'\\142ad' x`,
    'ba\\\nd x',
    'bad 2>&1 x',
    'A=1 bad x',
  )
  const property = fc.asyncProperty(spelling, fc.array(nesting, { maxLength: 4 }), async (core, layers) => {
    const command = layers.reduce((inner, wrap) => wrap(inner), core)
    expect(run(command).calls).toContainEqual(['bad', 'x'])
    expect(deniedBy(await readCommand(command), [{ effect: 'deny', prefix: 'bad x' }]), command).toBeDefined()
  })
  await fc.assert(property, { seed, numRuns: Math.ceil(runs / 6) })
})

test('proposed rules are canonical and allow their command, and no text breaks a reader', async () => {
  const property = fc.asyncProperty(fc.oneof(soup, fc.string({ unit: 'binary' })), async (command) => {
    const read = await readCommand(command)
    expect(findDestruction(read, { cwd: '/project', roots: ['/project'], home: '/home/user' })).toBeNull()
    const prefixes = proposeRules(read)
    expect(await Promise.all(prefixes.map(normalizePrefix))).toEqual(prefixes)
    expect(await isAllowed(read, prefixes.map(allow), where)).toBe(prefixes.length > 0)
  })
  await fc.assert(property, { seed, numRuns: runs * 2 })
})
