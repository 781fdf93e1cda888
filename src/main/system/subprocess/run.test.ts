import { tmpdir } from 'node:os'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { program } from '../programs.ts'
import { runSubprocess } from './run.ts'
import { spawnSubprocess } from './spawned.ts'

const shell = (script, ...words) => ({
  argv: [program('sh'), '-c', script, 'sh', ...words],
  cwd: tmpdir(),
  env: { PATH: '/usr/bin:/bin' },
  seconds: 60,
})

describe.each([
  ['as usual', runSubprocess],
  ['in a process of its own', spawnSubprocess],
])('a subprocess that runs %s', (_, run) => {
  test('gets its words, variables and input byte for byte', async () => {
    const word = fc.string({ unit: fc.constantFrom(...Array.from('a é😀\n\\\'"$`*;-%=')) })
    const odd = fc.oneof({ weight: 5, arbitrary: word }, fc.constantFrom('\x01', 'a\x1fb', '\x7f', ' \t'))
    const bytes = fc.array(fc.constantFrom(0, 1, 10, 31, 37, 48, 92, 99, 127, 128, 255), { size: 'medium' })
    const property = fc.asyncProperty(odd, word, bytes, async (first, value, input) => {
      const subprocess = shell('printf "%s|%s|" "$1" "$GIT_X"; cat', first)
      const report = await run({ ...subprocess, env: { ...subprocess.env, GIT_X: value }, input: Buffer.from(input) })
      expect(report.stdout).toEqual(Buffer.concat([Buffer.from(`${first}|${value}|`), Buffer.from(input)]))
    })
    await fc.assert(property, { seed: 1, numRuns: 30 })
  })

  test('reports its exit code and complaints, and leaves nothing for the next', async () => {
    const first = await run({ ...shell('printf "no, é" >&2; exit 3'), env: { GIT_X: 'set' }, input: 'unread' })
    expect(first).toEqual({ code: 3, stdout: Buffer.alloc(0), stderr: 'no, é', stopped: null })
    expect(String((await run(shell('echo "${GIT_X-unset}"; cat'))).stdout)).toBe('unset\n')
  })

  test('passes on long input and output', async () => {
    const input = Buffer.alloc(300_000, 'ab\0')
    expect((await run({ ...shell('cat'), input })).stdout.equals(input)).toBe(true)
    expect((await run(shell('head -c 300000 /dev/zero'))).stdout.length).toBe(300_000)
  })

  test('names a folder that is missing, with a code that is no answer', async () => {
    const { code, stderr } = await run({ ...shell('true'), cwd: '/no/such/folder' })
    expect([0, 1]).not.toContain(code)
    expect(stderr).toContain('/no/such/folder')
  })

  test('is stopped past its limits, with all that it started', async () => {
    const slow = await run({ ...shell('sleep 600 & sleep 600'), seconds: 0.05 })
    expect(slow).toMatchObject({ code: null, stopped: 'did not finish in 0.05 seconds' })
    expect(await run({ ...shell('yes'), mostOutput: 1000 })).toMatchObject({ code: null, stopped: 'printed too much' })
    expect((await run(shell('true'))).code).toBe(0)
  })
})
