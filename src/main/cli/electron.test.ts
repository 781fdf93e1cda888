import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { runDesktop } from './electron.ts'

let root = ''
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'warrant-electron-'))
  vi.stubEnv('DISPLAY', 'stand-in')
  vi.stubEnv('WARRANT_ELECTRON', undefined)
  vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  vi.spyOn(console, 'error').mockReturnValue()
  return () => {
    vi.unstubAllEnvs()
    vi.restoreAllMocks()
    rmSync(root, { recursive: true })
  }
})

function standIn(script) {
  writeFileSync(join(root, 'electron'), `#!/bin/sh\n${script}\n`, { mode: 0o755 })
  vi.stubEnv('WARRANT_ELECTRON', join(root, 'electron'))
}

function standInPackage(installer) {
  const folder = join(root, 'node_modules/electron')
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, 'index.js'), `module.exports = __dirname + '/dist/electron'`)
  writeFileSync(join(folder, 'install.js'), `const fs = require('fs'); process.chdir(__dirname); ${installer}`)
}

test('Electron is started on the package, as a desktop, with its sandbox unless root', async () => {
  standIn(`printf '%s\\n' "\${ELECTRON_RUN_AS_NODE-unset}" "$@" > "$0.log"`)
  vi.stubEnv('ELECTRON_RUN_AS_NODE', '1')
  expect(await runDesktop(['my folder'], root)).toEqual({ exitCode: 0 })
  const flags = process.getuid() === 0 ? ['--no-sandbox'] : []
  expect(readFileSync(join(root, 'electron.log'), 'utf8').split('\n')).toEqual([
    'unset',
    ...flags,
    root,
    'my folder',
    '',
  ])
})

test.runIf(process.platform === 'linux')('without a display nothing is looked for or downloaded', async () => {
  vi.stubEnv('DISPLAY', undefined)
  vi.stubEnv('WAYLAND_DISPLAY', undefined)
  expect(await runDesktop([], root)).toEqual({ problem: expect.stringContaining('no display') })
})

test.for([
  ['echo "electron: error while loading shared libraries: libnss3.so" >&2; exit 127', 'libnss3.so.'],
  ['printf "[1:FATAL:zygote.cc(9)] No zygote!\\nmore\\n" >&2; exit 133', 'started: No zygote!'],
  [
    'echo "[1:FATAL:host.cc(9)] The SUID sandbox helper binary was found" >&2; exit 133',
    "chrome-sandbox' && sudo chmod 4755 '/",
  ],
  ['exit 5', 'exit status 5'],
])('a death at start names its cause: %s', async ([script, cause]) => {
  standIn(script)
  expect(await runDesktop([], root)).toEqual({ problem: expect.stringContaining(cause) })
})

test('a desktop that is told to quit is no reason to fall back', async () => {
  standIn('kill -TERM $$')
  expect(await runDesktop([], root)).toEqual({ exitCode: 143 })
})

test('a path to no program is named', async () => {
  vi.stubEnv('WARRANT_ELECTRON', join(root, 'missing'))
  expect(await runDesktop([], root)).toEqual({ problem: expect.stringContaining(join(root, 'missing')) })
})

test('the package downloads its binary once', async () => {
  // A second run of this installer would fail, on the folder that the first made.
  standInPackage(`fs.mkdirSync('dist'); fs.writeFileSync('path.txt', 'electron')
    fs.writeFileSync('dist/electron', '#!/bin/sh\\n', { mode: 0o755 })`)
  expect(await runDesktop([], root)).toEqual({ exitCode: 0 })
  expect(await runDesktop([], root)).toEqual({ exitCode: 0 })
})

test.for([
  ['fetch failed', /downloaded: Error: fetch failed\. Try again .* ELECTRON_MIRROR/],
  ['EACCES: permission denied', /denied\. Run this once, as the owner .*electron\/install\.js"$/],
])('a download that ends in "%s" says why, and what to do', async ([cause, advice]) => {
  standInPackage(`console.error(new Error('${cause}').stack); process.exit(1)`)
  expect(await runDesktop([], root)).toEqual({ problem: expect.stringMatching(advice) })
})

test('a missing package says how to get it', async () => {
  expect(await runDesktop([], root)).toEqual({ problem: expect.stringContaining('Install Warrant again') })
})
