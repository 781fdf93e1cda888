import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, globSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import semver from 'semver'
import { beforeEach, expect, test } from 'vitest'
import { isSupported } from '../bin/node-version.js'
import lock from '../package-lock.json' with { type: 'json' }
import manifest from '../package.json' with { type: 'json' }

const PROGRAM = `
console.log(JSON.stringify({ args: process.argv.slice(2), path: process.env.PATH, pid: process.pid }))
if (process.argv[2] === 'wait') setTimeout(() => {}, 120_000)
process.exitCode = 3`
const OLD_NODE = `Object.defineProperty(process.versions, 'node', { value: '20.19.0' });`
const OLD_NODE_WITHOUT_EXECVE = `${OLD_NODE} delete process.execve`

let root = ''
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'warrant-launcher-'))
  cpSync(join(import.meta.dirname, '../bin'), join(root, 'bin'), { recursive: true })
  mkdirSync(join(root, 'out/main'), { recursive: true })
  writeFileSync(join(root, 'package.json'), '{ "type": "module" }')
  writeFileSync(join(root, 'out/main/cli.js'), `process.on('SIGINT', () => process.exit(7))${PROGRAM}`)
  return () => rmSync(root, { recursive: true })
})

/** A micromamba whose Node 24 is this Node. `afterwards` is shell code, run once the files are in place. */
function installConda(afterwards = '') {
  const script = `#!/bin/sh
    PATH=/usr/bin:/bin
    [ "$1" = --version ] && exit
    while [ "$1" != --prefix ]; do shift; done
    echo chatter; mkdir -p "$2/bin"; ln -s '${process.execPath}' "$2/bin/node"
    ${afterwards}`
  writeFileSync(join(root, 'micromamba'), script, { mode: 0o755 })
}

function launch(disguise, ...args) {
  const preload = `data:text/javascript,${encodeURIComponent(disguise)}`
  const env = { PATH: root, XDG_CACHE_HOME: join(root, 'cache') }
  const child = spawn(process.execPath, ['--import', preload, join(root, 'bin/warrant.js'), ...args], { env })
  const output = { stdout: '', stderr: '' }
  child.stdout.on('data', (data) => (output.stdout += data))
  child.stderr.on('data', (data) => (output.stderr += data))
  // "close" waits for the pipes, and so for every process that the launcher started.
  const ended = once(child, 'close').then(([status, signal]) => ({ status, signal, ...output }))
  return { child, ended }
}

test('the supported versions are those that every package supports', () => {
  const packages = Object.entries(lock.packages).filter(([path, { optional }]) => path !== '' && !optional)
  const ranges = packages.flatMap(([, { engines }]) => engines?.node ?? [])
  for (const version of '20.20.2 22.22.1 22.22.2 22.23.0 23.11.0 24.14.9 24.15.0 25.9.0 26.0.0 27.0.0'.split(' ')) {
    const expected = ranges.every((range) => semver.satisfies(version, range))
    expect([isSupported(version), semver.satisfies(version, manifest.engines.node)], version).toEqual([
      expected,
      expected,
    ])
  }
})

test('the package holds the launcher and the build, and brings what they load', () => {
  const source = join(import.meta.dirname, '..')
  const packing = ['pack', '--dry-run', '--json', '--ignore-scripts', '--offline']
  // npm may run "prepare" whatever it is told, and a build would take out/ away from the other tests.
  writeFileSync(join(root, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }))
  // Empty files, since only the names matter and npm would compress the contents.
  const names = globSync(['{out,scripts}/**/*.*', 'LICENSE'], { cwd: source })
  for (const name of [...names, 'out/main/.compile-cache/entry']) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), '')
  }
  const packed = JSON.parse(execFileSync('npm', packing, { cwd: root, stdio: 'pipe' }))[0].files.map(({ path }) => path)

  const entries = ['cli', 'page-worker', 'syntax-worker'].map((name) => `out/main/${name}.js`)
  const window = [manifest.main, 'out/preload/bridge.cjs', 'out/renderer/index.html']
  expect(packed).toEqual(expect.arrayContaining([manifest.bin.warrant, ...entries, ...window]))
  expect(packed.filter((path) => path.endsWith('/licenses.md'))).toHaveLength(2)
  expect(packed.filter((path) => !/^(bin|out)\/(?!.*\.compile-cache)/.test(path))).toEqual(['LICENSE', 'package.json'])
  // electron-builder refuses Electron as a dependency, and an old Node skips an optional one. npm installs peers.
  expect(manifest.peerDependencies).toEqual({ electron: manifest.devDependencies.electron })
})

test('a supported Node runs the program in the same process', async () => {
  const { child, ended } = launch('', 'a b')
  const { status, stdout, stderr } = await ended
  expect([status, stderr, JSON.parse(stdout)]).toEqual([3, '', { args: ['a b'], path: root, pid: child.pid }])
})

test('a missing build says how to make one', async () => {
  rmSync(join(root, 'out'), { recursive: true })
  expect(await launch('').ended).toMatchObject({ status: 1, stderr: expect.stringContaining('npm start') })
})

test('an old Node with no conda is told which Node to install', async () => {
  const expected = { status: 1, stdout: '', stderr: expect.stringMatching(/Node 20.19.0. Install Node 24/) }
  expect(await launch(OLD_NODE).ended).toMatchObject(expected)
})

test.for(['exit 1', 'kill -9 $PPID'])('a fetch that ends in "%s" is never used', async (ending) => {
  installConda(ending)
  expect((await launch(OLD_NODE).ended).stdout).toBe('')
  installConda()
  expect(await launch(OLD_NODE).ended).toMatchObject({ status: 3, stderr: expect.stringContaining('Fetching') })
})

test('two fetches at once both run, and leave one copy', async () => {
  // Each fetch waits here until the other has come as far.
  installConda(`echo >> '${root}/arrived'; until [ $(wc -l < '${root}/arrived') -eq 2 ]; do :; done`)
  const runs = await Promise.all([launch(OLD_NODE).ended, launch(OLD_NODE).ended])
  expect(runs.map(({ status }) => status)).toEqual([3, 3])
  expect(readFileSync(join(root, 'arrived'), 'utf8')).toBe('\n\n')
  expect(
    readdirSync(join(root, 'cache/warrant'), { withFileTypes: true }).filter((each) => each.isDirectory()),
  ).toHaveLength(1)
})

test.for([
  ['with execve', OLD_NODE, true],
  ['without execve', OLD_NODE_WITHOUT_EXECVE, false],
])(
  'an old Node %s fetches once, and passes on the arguments, the PATH and the exit status',
  async ([, disguise, isReplaced]) => {
    installConda()
    const { child, ended } = launch(disguise, '--json', 'a b')
    const first = await ended
    expect(first).toMatchObject({ status: 3, stderr: expect.stringContaining('Fetching Node 24') })
    const { pid, ...given } = JSON.parse(first.stdout)
    // A program that replaces the launcher gets its signals without any help.
    expect([given, pid === child.pid]).toEqual([{ args: ['--json', 'a b'], path: root }, isReplaced])
    expect(await launch(disguise).ended).toMatchObject({ status: 3, stderr: '' })
  },
)

test.for([
  ['SIGINT', { status: 7 }],
  ['SIGTERM', { signal: 'SIGTERM' }],
  ['SIGKILL', { signal: 'SIGKILL' }],
])('an old Node without execve takes the program with it on %s', async ([signal, expected]) => {
  installConda()
  const { child, ended } = launch(OLD_NODE_WITHOUT_EXECVE, 'wait')
  await once(child.stdout, 'data')
  child.kill(signal)
  expect(await ended).toMatchObject(expected)
})
