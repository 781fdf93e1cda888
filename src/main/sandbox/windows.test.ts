import { describe, expect, test, vi } from 'vitest'
import { allow, openProject } from '../../../test/app.ts'
import { scratch } from '../../../test/scratch.ts'
import { windows } from '../system/platform/windows.ts'
import { findInGitForWindows } from '../system/platform/windows-programs.ts'
import { backendFor } from './sandbox.ts'

// The engine runs as on Windows, with scripts standing in for Git's programs and the system's.
const system = vi.hoisted(() => ({}))
vi.mock('../system/platform/current.ts', async () => ({
  platform: (await import('../system/platform/windows.ts')).windows(system),
}))

const STAND_INS = {
  'programs/Git/bin/bash.exe': '[ -t 0 ] && exec bash "$@"; exec setsid bash "$@"',
  'programs/Git/usr/bin/ps.exe': `echo '      PID    PPID    PGID     WINPID   TTY         UID    STIME COMMAND'
    ps -eo pid=,ppid=,pgid=,stat= | awk '$4 !~ /Z/ { printf "  %7d %7d %7d %10d  ?  197609 10:00:00 /usr/bin/x\\n", 1, $2, $3, $1 }'`,
  'windows/System32/taskkill.exe':
    '[ "$1 $2" = "/F /T" ] || exit; shift 2; while [ "$1" = /PID ]; do kill -9 "$2"; shift 2; done',
  'windows/System32/WindowsPowerShell/v1.0/powershell.exe': 'echo "PS $PWD>"; read -r',
}

const openOnWindows = (mode, installed = STAND_INS) =>
  openProject({
    mode,
    backend: backendFor('win32'),
    prepare({ write, at }) {
      for (const [name, script] of Object.entries(installed)) write(`~/${name}`, `#!/bin/bash\n${script}`, 0o755)
      Object.assign(system, { ProgramFiles: at('~/programs'), SystemRoot: at('~/windows') })
    },
  })

describe.runIf(process.platform === 'linux')('with stand-ins', () => {
  test('even in Auto a command asks and says why, then runs exactly as it was approved', async () => {
    const { turn, thread } = await openOnWindows('auto')
    const turning = turn([String.raw`printf '%s\n' 'a\\b "é"' "$# $WARRANT_TEXT."; echo two >&2; echo three; exit 3`])
    expect(await thread.answer(allow())).toMatchObject({
      cause: 'no-sandbox',
      warning: expect.stringContaining('no sandbox for this operating system'),
    })
    expect((await turning).outputs).toEqual(['Process exited with code 3\nOutput:\na\\\\b "é"\n0 .\ntwo\nthree\n'])
  })

  test.each([false, true])('a timeout ends children whose parent has gone (terminal: %s)', async (tty) => {
    const { turn, files } = await openOnWindows('full-access')
    const { outputs } = await turn([(reply) => reply.exec('(nohup sleep 600 &); sleep 600', { tty, timeout_ms: 1500 })])
    expect(outputs[0]).toMatch(/^Process timed out/)
    await expect.poll(files.processes, { timeout: 30_000 }).toEqual([])
  })

  test('Stop ends a running command', async () => {
    const { turn, thread, until, call, files } = await openOnWindows('full-access')
    const turning = turn(['sleep 600; true'])
    await until(() => thread.view.state.terminals[0])
    await call('turn/stop', { threadId: thread.id })
    await turning
    await expect.poll(files.processes, { timeout: 30_000 }).toEqual([])
  })

  test('a background child does not hold up the result, is listed, and can be stopped', async () => {
    const { turn, thread, until, call, files } = await openOnWindows('full-access')
    expect((await turn(['sleep 600 & echo started'])).outputs[0]).toMatch(/code 0[^]*started/)
    const { id } = await until(() => thread.view.state.terminals[0])
    await call('terminal/close', { terminalId: id })
    await until(() => thread.view.state.terminals.length === 0)
    expect(files.processes()).toEqual([])
  })

  test("the user's terminal is PowerShell, and closes", async () => {
    const { thread, until, call, watchTerminal, files } = await openOnWindows('auto')
    const terminalId = await call('terminal/open', { threadId: thread.id, cols: 200, rows: 24 })
    const screen = await watchTerminal(terminalId)
    await until(() => screen.state.includes(`PS ${files.project}>`))
    await call('terminal/close', { terminalId })
    await until(() => thread.view.state.terminals.length === 0)
    expect(files.processes()).toEqual([])
  })

  test('without Git for Windows the model is told what to install', async () => {
    const { turn } = await openOnWindows('full-access', {})
    expect((await turn(['true'])).outputs[0]).toContain('winget install Git.Git')
  })
})

test('bash is found in an install folder, never on PATH or by a relative name', () => {
  const files = scratch()
  const { at, project } = files
  for (const name of ['bash.exe', 'Git/bin/bash.exe', '~/Programs/Git/bin/bash.exe']) files.write(name, '', 0o755)
  const before = process.cwd()
  process.chdir(project)
  try {
    expect(findInGitForWindows('bash', { PATH: project, ProgramFiles: '.', 'ProgramFiles(x86)': '' })).toBeNull()
    expect(findInGitForWindows('bash', { LOCALAPPDATA: at('~') })).toBe(at('~/Programs/Git/bin/bash.exe'))
  } finally {
    process.chdir(before)
  }
})

test("without PowerShell the user's terminal is COMSPEC", () => {
  const files = scratch()
  const { at } = files
  files.write('~/cmd.exe', '')
  expect(windows({ COMSPEC: at('~/cmd.exe') }).userShell({}).argv).toEqual([at('~/cmd.exe')])
  expect(() => windows({ COMSPEC: 'cmd.exe' }).userShell({})).toThrow('no shell to open')
})
