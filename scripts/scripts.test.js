import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { packagesAreCurrent } from './packages.js'
import { installPrograms, programs } from './system.js'
import { tally } from './tally.js'
import { restoreUserEnvironment } from './user-environment.js'

let root = ''
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'warrant-scripts-'))
  vi.spyOn(console, 'error').mockReturnValue()
  return () => {
    vi.unstubAllEnvs()
    vi.restoreAllMocks()
    rmSync(root, { recursive: true })
  }
})

function write(name, content) {
  const path = join(root, name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o755 })
  return path
}

test('packages are current only when the locked versions are installed, optional ones aside', () => {
  write('package-lock.json', { packages: { '': {}, a: { version: '2' }, b: { version: '1', optional: true } } })
  expect(packagesAreCurrent(root)).toBe(false)
  for (const [packages, current] of [
    [{}, false],
    [{ a: { version: '1' } }, false],
    [{ a: { version: '2' } }, true],
  ]) {
    write('node_modules/.package-lock.json', { packages })
    expect(packagesAreCurrent(root)).toBe(current)
  }
})

// Run as a user through a stand-in sudo, which records its arguments and runs nothing.
test.for([
  ['apt-get', /^apt-get update.*\n.*apt-get install .* socat g\+\+\n$/],
  ['dnf', /^dnf install -y socat gcc-c\+\+\n$/],
  ['pacman', /^pacman -S .* socat gcc\n$/],
  ['zypper', /^zypper .* socat gcc-c\+\+\n$/],
])('%s is asked for the missing programs by its own names', ([installer, expected]) => {
  for (const name of [installer, 'git']) write(name, '')
  write('sudo', `#!/bin/sh\necho "$@" >> '${root}/log'; : > '${root}/socat'`)
  vi.stubEnv('PATH', root)
  vi.spyOn(process, 'getuid').mockReturnValue(1000)
  vi.spyOn(process, 'execPath', 'get').mockReturnValue(join(root, 'node'))
  expect(installPrograms([programs.git, programs.socat, programs.compiler])).toEqual(['g++'])
  expect(readFileSync(join(root, 'log'), 'utf8')).toMatch(expected)
})

test('without a known package manager the missing programs are only named', () => {
  vi.stubEnv('PATH', root)
  expect(installPrograms([programs.bubblewrap])).toEqual(['bwrap'])
})

test("what a real npm adds to the environment is taken out, and the user's own settings stay", () => {
  write('package.json', { scripts: { start: 'node -p "JSON.stringify(process.env)"' } })
  const own = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin:/mine/node_modules/.bin`, npm_config_fund: 'false' }
  const env = { ...own, HOME: root, npm_config_update_notifier: 'false' }
  const inherited = JSON.parse(execFileSync('npm', ['start', '--silent'], { cwd: root, env, encoding: 'utf8' }))
  expect(inherited.PATH).not.toBe(own.PATH)
  restoreUserEnvironment(inherited)
  expect(inherited).toMatchObject(own)
  expect(Object.keys(inherited).filter((name) => /prefix|npm_package|INIT_CWD/.test(name))).toEqual([])
})

test("both runners' reports are counted, and a failure outside any test is not lost", () => {
  const vitest = write('vitest.json', { numPassedTests: 5, numFailedTests: 0 })
  const playwright = write('playwright.json', { stats: { expected: 3, flaky: 0, unexpected: 2, skipped: 4 } })
  expect(tally(vitest, true)).toEqual({ passed: 5, failed: 0 })
  expect(tally(vitest, false)).toEqual({ passed: 5, failed: 1 })
  expect(tally(playwright, false)).toEqual({ passed: 3, failed: 2 })
  expect(tally(join(root, 'missing.json'), true)).toEqual({ passed: 0, failed: 1 })
})
