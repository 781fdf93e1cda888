import { describe, expect, test } from 'vitest'
import { allow, openProject } from '../../../test/app.ts'
import { openCommands, runAsOn } from '../../../test/commands.ts'
import { scratch } from '../../../test/scratch.ts'
import { windows } from '../system/platform/windows.ts'
import { findInGitForWindows } from '../system/platform/windows-programs.ts'
import { openShell } from '../terminals/user-shell.ts'
import { backendFor } from './sandbox.ts'

// Scripts stand in for Git's programs and the system's.
const STAND_INS = {
  'programs/Git/bin/bash.exe': '[ -t 0 ] && exec bash "$@"; exec setsid bash "$@"',
  'programs/Git/usr/bin/ps.exe': `echo '      PID    PPID    PGID     WINPID   TTY         UID    STIME COMMAND'
    ps -eo pid=,ppid=,pgid=,stat= | awk '$4 !~ /Z/ { printf "  %7d %7d %7d %10d  ?  197609 10:00:00 /usr/bin/x\\n", 1, $2, $3, $1 }'`,
  'windows/System32/taskkill.exe':
    '[ "$1 $2" = "/F /T" ] || exit; shift 2; while [ "$1" = /PID ]; do kill -9 "$2"; shift 2; done',
  'windows/System32/WindowsPowerShell/v1.0/powershell.exe': 'echo "PS $PWD>"; read -r',
}

function install({ write, at }, installed = STAND_INS) {
  for (const [name, script] of Object.entries(installed)) write(`~/${name}`, `#!/bin/bash\n${script}`, 0o755)
  runAsOn(windows({ ProgramFiles: at('~/programs'), SystemRoot: at('~/windows') }))
}

function openOnWindows(installed?) {
  const files = scratch()
  install(files, installed)
  return openCommands({ files, backend: backendFor('win32') })
}

describe.runIf(process.platform === 'linux')('with stand-ins', () => {
  test('even in Auto a command asks and says why, then runs exactly as it was approved', async () => {
    const { turn, thread } = await openProject({ backend: backendFor('win32'), prepare: install })
    const turning = turn([String.raw`printf '%s\n' 'a\\b "é"' "$# $WARRANT_TEXT."; echo two >&2; echo three; exit 3`])
    expect(await thread.answer(allow())).toMatchObject({
      cause: 'no-sandbox',
      warning: expect.stringContaining('no sandbox for this operating system'),
    })
    expect((await turning).outputs).toEqual(['Process exited with code 3\nOutput:\na\\\\b "é"\n0 .\ntwo\nthree\n'])
  })

  test.each([false, true])('ending a command ends children whose parent has gone (terminal: %s)', async (tty) => {
    const { files, leaveRunning } = openOnWindows()
    const command = await leaveRunning('(nohup sleep 600 &); echo ready; sleep 600; true', { tty })
    await command.kill('timeout')
    expect((await command.exited).ended).toBe('timeout')
    await expect.poll(files.processes, { timeout: 30_000 }).toEqual([])
  })

  test('a background child does not hold up the result, is listed, and can be stopped', async () => {
    const { files, sandbox, commands, finish } = openOnWindows()
    const { command, code, output } = await finish('sleep 600 & echo started')
    expect([code, output, await commands.stillRunning()]).toEqual([0, 'started\n', true])
    expect(sandbox.terminals.listedIn(command.terminal.threadId)).toHaveLength(1)
    await command.terminal.kill()
    await expect.poll(() => commands.stillRunning(), { timeout: 30_000 }).toBe(false)
    expect(files.processes()).toEqual([])
  })

  test("the user's terminal is PowerShell, and closes", async () => {
    const { files, sandbox } = openOnWindows()
    const terminal = sandbox.terminals.get(await openShell(sandbox, 'thread', files.project, { cols: 200, rows: 24 }))
    await expect.poll(() => terminal.scrollback, { timeout: 30_000 }).toContain(`PS ${files.project}>`)
    await Promise.all([terminal.kill(), terminal.process.exited])
    expect(files.processes()).toEqual([])
  })

  test('without Git for Windows a command is refused with what to install', async () => {
    await expect(openOnWindows({}).run('true')).rejects.toThrow('winget install Git.Git')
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
