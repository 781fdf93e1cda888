import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { bubblewrap } from '../src/main/sandbox/bubblewrap/backend.ts'
import { connectModel, deny, openProject } from './app.ts'
import { onLinux } from './sandbox.test.fixture.ts'
import { scratch } from './scratch.ts'

const warrant = path.join(import.meta.dirname, '../bin/warrant.js')
const patiently = { timeout: 30_000 }

/** Every process below this one, which finds the sandbox's own programs too. */
function descendantsOf(pid) {
  const table = spawnSync('bash', ['-c', 'grep -s ^PPid: /proc/[0-9]*/status'], { encoding: 'utf8' }).stdout
  const pairs = [...table.matchAll(/^\/proc\/(\d+)\/status:PPid:\s+(\d+)/gm)]
  const below = (parent) => pairs.flatMap(([, child, its]) => (its === parent ? [child, ...below(child)] : []))
  return below(String(pid))
}

const stillRunning = (pids) => pids.filter((pid) => fs.existsSync(`/proc/${pid}/exe`))

describe.runIf(onLinux)('the end of Warrant', () => {
  test.each(['workspace-write', 'danger-full-access'])(
    'kill -9 ends every process and removes the temporary folder (%s)',
    async (mode) => {
      const files = scratch()
      const model = await connectModel(files)
      const temporary = path.join(files.root, 'tmp')
      fs.mkdirSync(temporary)
      const stubborn = `trap '' HUP TERM; (setsid sleep 600 &); (env -i sleep 600 &); touch started; sleep 600`
      const locked = mode === 'workspace-write' ? 'mkdir -p /tmp/locked/in; chmod 500 /tmp/locked; ' : ''
      model.steps.push((reply) => reply.exec(locked + stubborn, { yield_time_ms: 60_000 }))
      const child = spawn(process.execPath, [warrant, 'exec', '-s', mode, 'Work.'], {
        cwd: files.project,
        env: { ...files.env, TMPDIR: temporary },
        stdio: 'ignore',
      })
      onTestFinished(() => void child.kill())
      await expect.poll(() => files.exists('started'), patiently).toBe(true)
      const started = descendantsOf(child.pid)
      expect([started.length > 0, fs.readdirSync(temporary).length]).toEqual([true, 1])

      child.kill('SIGKILL')
      await once(child, 'exit')
      const left = () => [...stillRunning(started), ...files.processes(), ...fs.readdirSync(temporary)]
      await expect.poll(left, patiently).toEqual([])
    },
  )
})

describe.runIf(onLinux)('when no sandbox can start', () => {
  test('a block by AppArmor is told at the start with its fix, each command asks, and a new probe finds it mended', async () => {
    const real = bubblewrap()
    let blocked = true
    const refusal = new Error('bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted')
    const backend = { ...real, probe: (supervisor) => (blocked ? Promise.reject(refusal) : real.probe(supervisor)) }
    const { app, thread, turn, files, call, until } = await openProject({ backend })
    expect(app.state.setup.sandbox).toEqual({
      state: 'off',
      cause: expect.stringContaining('RTM_NEWADDR'),
      fix: expect.stringMatching(/AppArmor.*apparmor_parser/),
    })
    const [, question] = await Promise.all([turn(['touch new']), thread.answer(deny())])
    expect([question, files.exists('new')]).toMatchObject([{ cause: 'no-sandbox', sandboxed: false }, false])

    blocked = false
    await call('setup/refresh')
    await until(() => app.state.setup.sandbox.state === 'on')
    await turn(['touch new'])
    expect(thread.items('command_execution')).toMatchObject([{ exitCode: 0, sandboxed: true }])
  })

  const withoutNamespaces = ['--unshare-user', '--disable-userns', '--dev-bind', '/', '/']
  test.runIf(spawnSync('bwrap', [...withoutNamespaces, 'true']).status === 0)(
    'warrant doctor gives the cause and a fix where user namespaces are off (needs bubblewrap 0.8)',
    () => {
      const args = [...withoutNamespaces, process.execPath, warrant, 'doctor']
      const { status, stdout } = spawnSync('bwrap', args, { env: scratch().env, encoding: 'utf8' })
      expect([status, stdout]).toEqual([1, expect.stringMatching(/Sandbox +off\..*namespace.*\nFix .*sudo/)])
    },
  )
})
