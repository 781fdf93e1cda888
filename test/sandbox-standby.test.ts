import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { onLinux, openSandbox } from './sandbox.test.fixture.ts'

const patiently = { timeout: 30_000, interval: 10 }

/** The shells that wait for a command of this scratch home, each with its id here and in the sandbox. */
function waitingShells({ home }) {
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      const read = (name) => fs.readFileSync(`/proc/${pid}/${name}`, 'utf8')
      if (!read('cmdline').includes('warrant_order') || !read('environ').includes(`HOME=${home}\0`)) return []
      return [{ pid: Number(pid), inside: /^NSpid:.*\s(\d+)$/m.exec(read('status'))?.[1] }]
    } catch {
      return []
    }
  })
}

async function openWithStandby(options = {}) {
  const sandbox = await openSandbox(options)
  const gone = () => expect.poll(() => waitingShells(sandbox.files), patiently).toEqual([])
  /** A step that lets `meanwhile` act on the waiting shell, and then calls for the command. */
  const whenWaiting =
    (command, meanwhile = (_shell): unknown => null, more = {}) =>
    async (reply) => {
      await expect.poll(() => waitingShells(sandbox.files), patiently).toHaveLength(1)
      await meanwhile(waitingShells(sandbox.files)[0])
      reply.exec(command, { yield_time_ms: 60_000, ...more })
    }
  return { ...sandbox, gone, whenWaiting }
}

describe.runIf(onLinux)('a sandbox that is built ahead of its command', () => {
  test('is to the command just as a new one, serves once, and is gone when the turn ends', async () => {
    const prepare = (files) => {
      files.write('sub dir/file', '')
      Object.assign(files.env, { 'odd-name': 'a\\0b\\n%s\n', LONG: '😀\\'.repeat(20_000) })
    }
    const { runAll, whenWaiting, gone, thread } = await openWithStandby({ prepare })
    const text = ` \t\x01\x7f é😀 \\ $(x) "`
    const look = `echo "$_ $$"; echo "$0 $# $- $SHLVL $PWD \${OLDPWD-none}"; cat; readlink /proc/$$/fd/0; ls /proc/$$/fd
      grep -E '^(Sig(Blk|Ign)|Cap|NoNewPrivs|Umask)' /proc/self/status; cut -d' ' -f5,6 /proc/self/mountinfo
      printenv odd-name; echo "$LONG" | wc -c; env | sort | sed -E 's/[0-9a-f-]{36}/ID/g' | cksum
      echo '${text}' > /dev/stderr; echo "tag $WARRANT_COMMAND $HTTPS_PROXY"; missing-program; kill -USR1 $$`
    let shell
    const [fresh, ahead, next] = await runAll([
      (reply) => reply.exec(look, { workdir: 'sub dir' }),
      whenWaiting(look, (found) => (shell = found), { workdir: 'sub dir' }),
      whenWaiting('echo $$; exit 7'),
    ])
    const alike = ({ code, output }) => ({ code, output: output.replace(/ \d+\n/, '\n').replace(/^tag .*/m, '') })
    expect(alike(ahead)).toEqual(alike(fresh))
    expect(ahead.output).toContain(`\na\\0b\\n%s\n\n100001\n`)
    expect([ahead.code, ahead.output]).toEqual([138, expect.stringContaining(`\n${text}\n`)])
    expect(ahead.output).toMatch(new RegExp(`^\\S+ ${shell.inside}\n`))
    const { terminalId } = thread.items('command_execution')[1]
    expect(ahead.output).toMatch(new RegExp(`tag \\S+:${terminalId} http://${terminalId}:`))
    expect([next.code, next.output === `${shell.inside}\n`]).toEqual([7, false])
    await gone()
  })

  test('is not used once a grant is revoked, a repository is made, or git has replaced its config', async () => {
    const prepare = (files) => files.write('~/other/secret', 'hidden words\n')
    const { runAll, whenWaiting, files, grant, call } = await openWithStandby({ prepare })
    const git = (...args) => execFileSync('git', args, { cwd: files.project, env: files.env })
    // Twice, since the second file can get the number that the first one had.
    const replaceConfig = () => ['a', 'b'].map((name) => git('config', 'user.name', name))
    const { id } = await grant('~/other', 'read')
    const [granted, revoked, ...writes] = await runAll([
      'cat ~/other/secret',
      whenWaiting('cat ~/other/secret', () => call('grant/revoke', { grantId: id })),
      whenWaiting('echo planted >> .git/config', () => git('init', '-q')),
      whenWaiting('echo planted >> .git/config', replaceConfig),
      whenWaiting('echo planted > .git/hooks/pre-commit', () => {
        fs.rmSync(files.at('.git/hooks'), { recursive: true })
        fs.mkdirSync(files.at('.git/hooks'))
      }),
    ])
    expect([granted.output, revoked.output]).toEqual(['hidden words\n', expect.stringContaining('No such file')])
    expect(writes.map(({ output }) => output)).toEqual(Array(3).fill(expect.stringContaining('Read-only file system')))
  })

  test('is closed to other commands, and when it is killed or stopped the command runs once all the same', async () => {
    const { runAll, whenWaiting, files } = await openWithStandby()
    const pry = `until [ "$shell" ]; do shell=$(grep -ls 'warrant_[o]rder' $(grep -lsx bash /proc/[0-9]*/comm | sed s/comm/cmdline/)); done
      cd \${shell%/*}; readlink fd/0 root; cat environ`
    const [pried, ...others] = await runAll([
      pry,
      whenWaiting('echo killed | tee -a log', ({ pid }) => process.kill(pid, 'SIGKILL')),
      whenWaiting('echo stopped | tee -a log', ({ pid }) => process.kill(pid, 'SIGSTOP')),
    ])
    expect(pried.output).toBe('cat: environ: Permission denied\n')
    expect(others).toMatchObject([
      { code: 0, output: 'killed\n' },
      { code: 0, output: 'stopped\n' },
    ])
    expect(files.read('log')).toBe('killed\nstopped\n')
  })

  test('ends with Stop, as does the command that ran in one, and is not kept for a server that lives on', async () => {
    const { turn, whenWaiting, files, call, thread, gone, leaveRunning } = await openWithStandby()
    const stopped = turn(['true', whenWaiting('(setsid sleep 600 &); (env -i sleep 600 &); touch started; sleep 600')])
    await expect.poll(() => files.exists('started'), patiently).toBe(true)
    await call('turn/stop', { threadId: thread.id })
    expect((await stopped).status).toBe('stopped')
    await gone()
    await expect.poll(files.processes, patiently).toEqual([])

    const server = await leaveRunning('echo ready; sleep 600')
    await gone()
    expect(server().status).toBe('in_progress')
  })
})
