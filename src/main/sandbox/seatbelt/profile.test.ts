import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { accessTo } from '../policy.ts'
import { profileOf } from './profile.ts'
import { judgeBy } from './rules.test.fixture.ts'

const seed = 20_261_225
const numRuns = Number(process.env.WARRANT_SEEDS ?? 250)
const names = fc.constantFrom('a', 'ab', 'é f', '")) (allow default) ;', 'x=\\\n')
const paths = fc.array(names, { maxLength: 4 }).map((parts) => ['/Users', ...parts].join('/'))
const exposures = fc.array(fc.record({ path: paths, access: fc.constantFrom('read', 'write', 'hidden') }))

const judge = (granted, guards = [], closedPorts = []) =>
  judgeBy(profileOf({ exposures: granted, guards }, closedPorts))
const project = [{ path: '/Users/me/project', access: 'write' }]

test('files and Unix sockets are open exactly as far as the policy says', async () => {
  const seen = new Set()
  const property = fc.property(exposures, paths, (granted, path) => {
    const allows = judge(granted)
    const access = accessTo(granted, path)
    seen.add(access)
    for (const reading of ['file-read-data', 'file-read-metadata', 'file-map-executable']) {
      expect(allows(reading, { path })).toBe(access !== 'hidden')
      expect(allows.seemsMissing(reading, { path })).toBe(access === 'hidden')
    }
    for (const writing of ['file-write-data', 'file-write-create', 'file-link', 'network-bind', 'network-outbound']) {
      expect(allows(writing, { path })).toBe(access === 'write')
    }
  })
  await fc.assert(property, { seed, numRuns })
  expect(seen.size).toBe(3)
})

test('no folder can be moved that has a guarded or hidden path below it', async () => {
  const property = fc.property(exposures, paths, (granted, guarded) => {
    const allows = judge(granted, [{ path: guarded, kind: 'read-only' }])
    for (const { path } of [...granted, { path: guarded }]) {
      const way = path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'))
      expect(way.filter((folder) => allows('file-write-unlink', { path: folder }))).toEqual([])
    }
  })
  await fc.assert(property, { seed, numRuns })
})

test('a path is a parameter, and never part of the text', () => {
  const of = (path) => profileOf({ exposures: [{ path, access: 'write' }], guards: [{ path, kind: 'absent' }] }, [])
  const odd = '/Users/")) (allow default) ;'
  expect(of(odd).text).toBe(of('/Users/plain').text)
  expect(Object.values(of(odd).parameters)).toEqual([odd])
})

test("git can commit, but its config, hooks and others' worktrees stay as they are", () => {
  const git = '/Users/me/project/.git'
  const allows = judge(project, [
    { path: git, kind: 'pinned' },
    { path: `${git}/hooks`, kind: 'absent' },
    { path: `${git}/config`, kind: 'read-only' },
    { path: `${git}/worktrees`, kind: 'read-only' },
    { path: `${git}/worktrees/own`, kind: 'reopened' },
    { path: `${git}/worktrees/own/gitdir`, kind: 'read-only' },
  ])
  const open = ['index.lock', 'objects/ab', 'worktrees/own/HEAD']
  const shut = ['hooks', 'hooks/pre-commit', 'config', 'worktrees/other/HEAD', 'worktrees/own/gitdir']
  for (const operation of ['file-write-create', 'file-write-data', 'file-write-unlink', 'file-link']) {
    expect([...open, ...shut].filter((name) => allows(operation, { path: `${git}/${name}` }))).toEqual(open)
  }
  expect(allows('file-read-data', { path: `${git}/config` })).toBe(true)
  expect(allows('file-write-unlink', { path: git })).toBe(false)
})

test("the system can be read but not written, and the user's data in it cannot be read", () => {
  const allows = judge(project)
  const open = ['/usr/bin/git', '/opt/homebrew/bin/node', '/private/etc/hosts', '/Library/Developer/usr/bin/clang']
  const shut = [
    '/Users/me/.ssh/config',
    '/System/Volumes/Data/Users/me/.ssh/config',
    '/Library/Keychains/System.keychain',
    '/opt/homebrew/var/postgres/base',
    '/private/tmp/note',
  ]
  expect([...open, ...shut].filter((path) => allows('file-read-data', { path }))).toEqual(open)
  expect([...open, ...shut].filter((path) => allows('file-write-data', { path }))).toEqual([])
  expect(allows('file-read-metadata', { path: '/Users/me', type: 'DIRECTORY' })).toBe(true)
  expect(allows('file-read-data', { path: '/Users/me', type: 'DIRECTORY' })).toBe(false)
})

test.each(['read', 'write'])('a command has only its own terminals, even with %s access to everything', (access) => {
  const allows = judge([{ path: '/', access }])
  for (const operation of ['file-read-data', 'file-write-data', 'file-ioctl']) {
    expect(allows(operation, { path: '/dev/null' })).toBe(true)
    expect(allows(operation, { path: '/dev/ttys001' })).toBe(true)
    expect(allows(operation, { path: '/dev/ttys002', extension: 'com.apple.sandbox.pty' })).toBe(true)
    expect(allows(operation, { path: '/dev/ttys002' })).toBe(false)
  }
})

test('the pipe of a command can be examined and set, but no other FIFO opened', () => {
  const allows = judge([...project, { path: '/private/tmp/warrant', access: 'hidden' }])
  const pipe = { path: '/private/tmp/warrant/pipe', type: 'FIFO' }
  const operations = ['file-read-metadata', 'file-ioctl', 'file-read-data', 'file-write-data']
  expect(operations.filter((operation) => allows(operation, pipe))).toEqual(['file-read-metadata', 'file-ioctl'])
  expect(allows('file-test-existence', { path: '/dev', type: 'DIRECTORY' })).toBe(true)
  expect(allows('file-write-data', { path: '/dev/stderr' })).toBe(true)
})

test("Java and Python get their facts from the kernel, but no process's environment", () => {
  const facts = ['kern.proc.pid.7', 'kern.sysv.semmns', 'kern.procargs2.7', 'kern.procargs', 'kern.proc.all']
  expect(facts.filter((fact) => judge(project)('sysctl-read', { fact }))).toEqual(facts.slice(0, 2))
})

test('the network is TCP on the loopback, less the closed ports', () => {
  const allows = judge(project, [], [5432])
  const reaches = (host, port, protocol = 'tcp') => allows('network-outbound', { host, port, protocol })
  expect(reaches('localhost', 3000)).toBe(true)
  expect(allows('network-bind', { host: 'localhost', port: 3000 })).toBe(true)
  expect([reaches('localhost', 5432), reaches('localhost', 53, 'udp'), reaches('example.invalid', 443)]).not.toContain(
    true,
  )
})

test('certificates are checked and files watched, but the keychain, the pasteboard and other apps are out of reach', () => {
  const allows = judge(project)
  const open = ['system.logger', 'trustd.agent', 'FSEvents']
  const services = ['SecurityServer', 'securityd.xpc', 'pasteboard.1', 'coreservices.launchservicesd', ...open]
  expect(services.filter((name) => allows('mach-lookup', { service: `com.apple.${name}` }))).toEqual(open)
  expect(['appleevent-send', 'lsopen', 'job-creation'].filter((operation) => allows(operation))).toEqual([])
})
