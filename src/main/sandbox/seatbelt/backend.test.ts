import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import path from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { openCommands, runAsOn } from '../../../../test/commands.ts'
import { scratch } from '../../../../test/scratch.ts'
import { macos } from '../../system/platform/macos.ts'
import { findProgram } from '../../system/programs.ts'
import { seatbelt } from './backend.ts'
import { judgeBy } from './rules.test.fixture.ts'

// Commands run as on macOS, with ps and lsof. The stand-in for sandbox-exec confines nothing: it records its orders.
const withLsof = test.runIf(process.platform === 'linux' && findProgram('lsof'))

const SANDBOX_EXEC = `#!/bin/bash
: >"$0.parameters"
while [[ $1 == -[Df] ]]; do
  if [[ $1 == -f ]]; then cp "$2" "$0.profile" || exit 65; else printf '%s\\0' "$2" >>"$0.parameters"; fi
  shift 2
done
exec "$@"`
const NETSTAT = `#!/bin/bash
echo 'Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp46      0      0  *.445                  *.*                    LISTEN
tcp6       0      0  ::1.631                *.*                    LISTEN
tcp4       0      0  127.0.0.1.999          127.0.0.1.631          ESTABLISHED'`

async function openOnMac({ sandboxExec = SANDBOX_EXEC, netstat = NETSTAT } = {}) {
  runAsOn(macos)
  const files = scratch()
  files.write('sandbox-exec', sandboxExec, 0o755)
  files.write('netstat', netstat, 0o755)
  const backend = seatbelt({ sandboxExec: files.at('sandbox-exec'), netstat: files.at('netstat') })
  const opened = openCommands({ files, backend, allowsHosts: true })
  return {
    ...opened,
    status: await opened.sandbox.status(),
    /** Judges by the profile of the latest command. */
    latest: () => {
      const pairs = files.read('sandbox-exec.parameters').split('\0')
      const parameters = Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s)))
      const allows = judgeBy({ text: files.read('sandbox-exec.profile'), parameters })
      return {
        allows,
        parameters,
        reaches: (port) => allows('network-outbound', { host: 'localhost', port, protocol: 'tcp' }),
      }
    },
  }
}

async function serve() {
  const server = createServer((_request, response) => response.end('served')).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  return server.address().port
}

// Without its tag, as macOS shows its own programs.
const SERVER = `env -u WARRANT_COMMAND node -e "require('net').createServer().listen(0, '127.0.0.1')" &`
const pids = async () => (await macos.table.listProcesses()).map(({ pid }) => pid)

withLsof(
  'a command runs in its folder, under a profile of its grants, toolchains, temporary folder and terminal',
  async () => {
    const { files, status, run, latest } = await openOnMac()
    files.write('~/versions/1/bin/tool', '', 0o755)
    fs.symlinkSync(files.at('~/versions/1'), files.at('~/current'))
    files.env.PATH += `:${files.at('~/current/bin')}`
    const [cwd, temporary] = (await run('echo "$PWD"; echo "$TMPDIR"')).split('\n')
    const { allows, parameters } = latest()
    const access = (file) =>
      ['read', 'write'].filter((how) => allows(`file-${how}-data`, { path: files.at(file) })).join()

    expect(status).toEqual({ state: 'on', backend: 'Seatbelt' })
    expect([cwd, parameters.TERMINAL]).toEqual([files.project, '/dev/null'])
    expect(['README.md', `${temporary}/file`].map(access)).toEqual(['read,write', 'read,write'])
    expect(['.git/config', '~/versions/1/bin/tool'].map(access)).toEqual(['read', 'read'])
    expect(['~/.gitconfig', '~/.warrant/config.toml', path.join(temporary, '../file')].map(access)).toEqual([
      '',
      '',
      '',
    ])
    expect((await run('tty', { tty: true })).trim()).toBe(latest().parameters.TERMINAL)

    // Here /usr/bin/mktemp is GNU's, which would refuse this -t.
    const made = await run('mktemp -d; mktemp -d -t "my app"; mktemp here.XXXX; mktemp -p . there.XXXX')
    expect(made.replaceAll(temporary, 'TMP')).toMatch(/^TMP\/tmp\.\w+\nTMP\/my app\.\w+\nhere\.\w+\n\.\/there\./)

    const lists = (folder) => latest().allows('file-read-data', { path: folder, type: 'DIRECTORY' })
    const above = path.dirname(files.project)
    expect(lists(above)).toBe(false)
    files.write('~/versions/1/bin/bun', '', 0o755)
    await run(':')
    expect([above, `${above}/beside`].map(lists)).toEqual([true, false])
  },
)

withLsof(
  "a thread reaches its own server and proxy, and the host's once allowed, but not another thread's",
  async () => {
    const { finish, newThread, latest } = await openOnMac()
    const hosts = await serve()
    const { command, output } = await finish(`${SERVER} echo "\${http_proxy##*:}"`)
    const proxy = Number(output)
    const before = latest()
    await expect.poll(() => command.terminal.ports, { timeout: 30_000 }).toHaveLength(1)
    const [own] = command.terminal.ports

    const bridged = await finish(`curl -sS --noproxy '' http://127.0.0.1:${hosts}/`)
    expect([bridged.output, [...bridged.command.reachedHosts]]).toEqual(['served', ['127.0.0.1']])
    expect([own, proxy, 999, hosts, 445, 631].filter(latest().reaches)).toEqual([own, proxy, 999, hosts])
    expect(before.reaches(hosts)).toBe(false)

    const otherProxy = Number(await newThread().run('echo "${http_proxy##*:}"'))
    expect([own, proxy, otherProxy].filter(latest().reaches)).toEqual([otherProxy])
    expect(before.reaches(otherProxy)).toBe(false)
  },
)

withLsof('closing the sandbox ends what its commands left behind, and lets no wrapped command start', async () => {
  const { files, sandbox } = await openOnMac()
  const { supervisor, backend } = sandbox
  const running = await backend.open({ supervisor, temporary: files.root, proxySocket: null })
  const start = async (launch) => {
    let printed = ''
    const { exited } = await macos.startCommand(launch, supervisor, (text) => (printed += text))
    return { code: await exited, printed }
  }
  const wrap = (text) =>
    running.wrap(
      { exposures: [], guards: [] },
      {
        argv: ['/bin/bash', '-c', text],
        cwd: files.project,
        env: { ...files.env, WARRANT_COMMAND: supervisor.id },
        tty: false,
      },
    )
  const left = Number((await start(await wrap('set -m; sleep 600 & echo $!'))).printed)
  const late = await wrap('touch ran')
  expect(await pids()).toContain(left)

  await running.close()
  expect(await pids()).not.toContain(left)
  expect((await start(late)).code).toBe(65)
  expect(files.exists('ran')).toBe(false)
})

withLsof.each([
  [
    { sandboxExec: '#!/bin/bash\necho "sandbox_apply: Operation not permitted" >&2; exit 71' },
    /sandbox_apply/,
    /inside another/,
  ],
  [
    // The shell starts, but a program cannot use its output.
    { sandboxExec: '#!/bin/bash\nexec bash -c "cat() { echo \\"cat: stdout: refused\\" >&2; return 1; }; ${@: -2:1}"' },
    /ordinary programs fail in it\. cat: stdout: refused/,
    /report/,
  ],
  [{ netstat: '#!/bin/bash\necho "no table" >&2; exit 1' }, /netstat failed: no table/, /report/],
])('a sandbox that cannot start is off, and says why', async (broken, cause, fix) => {
  expect((await openOnMac(broken)).status).toEqual({
    state: 'off',
    cause: expect.stringMatching(cause),
    fix: expect.stringMatching(fix),
  })
})
