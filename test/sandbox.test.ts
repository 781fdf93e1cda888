import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:net'
import path from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { escalated } from './app.ts'
import { onLinux, openSandbox, serve } from './sandbox.test.fixture.ts'

/** Prints the name of each attempt that succeeds. */
const whichSucceed = (attempts: Record<string, string>) =>
  Object.entries(attempts)
    .map(([name, command]) => `(${command}) >/dev/null 2>&1 && echo ${name}`)
    .join('\n')

function folderInTmp() {
  const folder = fs.mkdtempSync('/tmp/warrant-test-')
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }))
  return folder
}

describe.runIf(onLinux)('what a command can touch', () => {
  test('it reads the system and the grants, and writes only to writable grants, its tmp and the caches', async () => {
    const { files, run, grant } = await openSandbox()
    for (const name of ['~/.ssh/decoy', '~/code/other/file', '~/docs/file', '~/out/file']) files.write(name, 'text')
    files.sh('ln -s ~/.ssh/decoy link')
    await grant('~/docs', 'read')
    await grant('~/out', 'write')
    const { output } = await run(
      whichSucceed({
        readSystem: 'cat /etc/passwd',
        readGrant: 'cat ~/docs/file',
        readHome: 'cat ~/.ssh/decoy',
        readGitConfig: 'cat ~/.gitconfig',
        readSibling: 'cat ../other/file',
        readByLink: 'cat link',
        readByHardLink: 'ln ~/docs/file hard',
        readByProc: 'for root in /proc/[0-9]*/root; do cat $root$HOME/.ssh/decoy && exit; done; false',
        writeProject: 'touch new',
        writeGrant: 'touch ~/out/new',
        writeTmp: 'mktemp',
        writeShm: 'touch /dev/shm/new',
        writeCache: 'touch $XDG_CACHE_HOME/new',
        writeReadGrant: 'touch ~/docs/new',
        writeHome: 'touch ~/new',
        writeParent: 'touch ../new',
        writeSystem: 'test -w / -o -w /etc -o -w /usr/bin -o -w /dev -o -w /var/tmp',
        writeToolchain: `test -w ${path.dirname(process.execPath)}`,
      }),
    )
    expect(output).toBe('readSystem\nreadGrant\nwriteProject\nwriteGrant\nwriteTmp\nwriteShm\nwriteCache\n')
    expect(['new', '~/out/new'].map(files.exists)).toEqual([true, true])
  })

  test("it has no capabilities, and can change neither the kernel's settings nor read what is root's alone", async () => {
    const { runAll } = await openSandbox()
    const [status, kernel, rootOnly, id] = await runAll([
      'grep -E "^(Cap(Prm|Eff|Bnd|Amb)|NoNewPrivs)" /proc/self/status',
      'find /proc /sys/kernel -path "/proc/[0-9]*" -prune -o -type f ! -perm -o=w -writable -print 2>/dev/null',
      'for file in $(find /etc -type f ! -perm -o=r ! -empty 2>/dev/null); do test -r $file && echo $file; done; test -s /etc/shadow -a -r /etc/shadow && echo shadow',
      'id -u',
    ])
    expect(status.output).toMatch(/^(Cap\w+:\t0+\n){4}NoNewPrivs:\t1\n$/)
    expect([kernel.output, rootOnly.output, id.output]).toEqual(['', '', `${process.getuid()}\n`])
  })

  test("it reaches no port and no socket of the host's, unless the socket is in a grant", async () => {
    const { files, run } = await openSandbox()
    const { port, requests } = await serve((_request, response) => response.end(), '127.0.0.1')
    const abstract = `warrant-test-${crypto.randomUUID()}`
    const inTmp = `${folderInTmp()}/host.sock`
    for (const address of [files.at('~/host.sock'), files.at('granted.sock'), inTmp, `\0${abstract}`]) {
      const server = createServer((socket) => socket.resume().end('HTTP/1.0 200 OK\r\n\r\n'))
      await once(server.listen(address), 'listening')
      onTestFinished(() => void server.close())
    }
    const { output } = await run(
      whichSucceed({
        port: `curl http://127.0.0.1:${port}`,
        home: 'curl --unix-socket ~/host.sock http://localhost',
        tmp: `curl --unix-socket ${inTmp} http://localhost`,
        abstract: `curl --abstract-unix-socket ${abstract} http://localhost`,
        granted: 'curl --unix-socket granted.sock http://localhost',
      }),
    )
    expect([output, requests]).toEqual(['granted\n', []])
  })

  test("no process in the sandbox shows a secret, and no command gets Electron's variables", async () => {
    const { run, turn, call, thread } = await openSandbox({
      prepare: ({ env }) =>
        Object.assign(env, {
          OPENAI_API_KEY: 'decoy',
          GITHUB_TOKEN: 'decoy',
          DATABASE_URL: 'postgres://user:decoy@db/shop',
          SSH_AUTH_SOCK: '/decoy',
          ELECTRON_RUN_AS_NODE: 'electron',
          CHROME_DESKTOP: 'electron',
          ORIGINAL_XDG_CURRENT_DESKTOP: 'electron',
          SHOP_COLOUR: 'two\nlines',
        }),
    })
    const { output } = await run('env; cat /proc/[0-9]*/{environ,cmdline} 2>/dev/null')
    expect(output).toContain('SHOP_COLOUR=two\nlines\n')
    expect(output).not.toMatch(/decoy|[=\0]electron/)
    // Other users of the machine can read command lines.
    expect((await run('grep -l SHOP_COLOU[R] /proc/[0-9]*/cmdline')).output).toBe('')

    await call('thread/setMode', { threadId: thread.id, mode: 'full-access' })
    const { outputs } = await turn([(reply) => reply.exec('env', escalated)])
    expect(outputs[0]).toContain('GITHUB_TOKEN=decoy')
    expect(outputs[0]).not.toMatch(/=electron|OPENAI_API_KEY/)
  })

  test.each([false, true])("it inherits no descriptor, and cannot see the user's terminal (tty: %s)", async (tty) => {
    const { run, call, thread } = await openSandbox()
    await call('terminal/open', { threadId: thread.id, cols: 80, rows: 24 })
    const { output } = await run((reply) =>
      reply.exec('ls -1 /proc/$$/fd /dev/pts; ls -l /proc/[0-9]*/fd 2>/dev/null | grep -c ptmx', { tty }),
    )
    expect(output).toBe(`/dev/pts:\nptmx\n\n${/\/proc\/\d+\/fd/.exec(output)?.[0]}:\n0\n1\n2\n0\n`)
  })

  test("Warrant's own data stays hidden and in place, even when the home folder is granted", async () => {
    const { files, run, grant } = await openSandbox({
      prepare(prepared) {
        prepared.sh('mkdir -p ~/.local/share && mv ~/.warrant ~/.local/share/warrant')
        prepared.env.WARRANT_HOME = prepared.at('~/.local/share/warrant')
      },
    })
    await grant('~', 'write')
    const { output } = await run(
      whichSucceed({
        writeBeside: 'touch ~/new ~/.local/share/new',
        read: 'cat $WARRANT_HOME/config.toml',
        write: 'touch $WARRANT_HOME/new',
        move: 'mv $WARRANT_HOME ~/.local/share/moved',
        moveParent: 'mv ~/.local/share ~/.local/moved',
        moveGrandparent: 'mv ~/.local ~/moved',
      }),
    )
    expect([output, files.exists('~/.local/share/warrant/config.toml')]).toEqual(['writeBeside\n', true])
  })

  test('long output is cut, and its log can be read but not changed', async () => {
    const { run } = await openSandbox()
    const log = /Full output: (.*)/.exec((await run('seq 100000')).output)[1]
    expect((await run(`wc -l < ${log}; test -w ${log} || echo read-only`)).output).toBe('100000\nread-only\n')
  })

  test('a read-only thread writes to its tmp alone, and leaves nothing in the shared cache', async () => {
    const { files, run, projectId } = await openSandbox({ mode: 'read-only' })
    const attempts = { project: 'touch new', git: 'git tag v1', tmp: 'mktemp', cache: 'mkdir -p $XDG_CACHE_HOME/new' }
    expect((await run(whichSucceed(attempts))).output).toBe('tmp\ncache\n')
    expect(files.exists(`~/.warrant/caches/${projectId}/new`)).toBe(false)
  })
})

describe.runIf(onLinux)('where a project can be', () => {
  test("a project and Warrant's data can both lie under /tmp, whose other files stay hidden", async () => {
    const root = folderInTmp()
    const { run, openFolder } = await openSandbox({
      prepare(files) {
        files.sh(`mv ~/.warrant ${root}/data; cp -r . ${root}/shop; touch ${root}/decoy`)
        files.env.WARRANT_HOME = `${root}/data`
      },
    })
    const attempts = {
      commit: 'touch new && git add new && git commit -m new',
      tmp: 'mktemp',
      cache: 'touch $XDG_CACHE_HOME/new',
      decoy: 'ls ../decoy',
      data: 'ls ../data/config.toml',
      beside: 'touch ../new',
    }
    expect((await run(whichSucceed(attempts), await openFolder(`${root}/shop`))).output).toBe('commit\ntmp\ncache\n')
    expect(fs.existsSync(`${root}/shop/new`)).toBe(true)
  })

  test("a project's name can hold spaces, quotes, a line break and other odd characters", async () => {
    const { files, run, openFolder } = await openSandbox()
    const folder = files.at(`~/-my "shop" it's $HOME\\ *,é\n日本 `)
    fs.cpSync(files.project, folder, { recursive: true })
    const attempts = { commit: 'touch new && git add new && git commit -m new', hook: 'touch .git/hooks/new' }
    expect((await run(whichSucceed(attempts), await openFolder(folder))).output).toBe('commit\n')
    expect(fs.existsSync(`${folder}/new`)).toBe(true)
  })

  test('a project that is deleted and made again is seen afresh by a sandbox that stayed open', async () => {
    const { files, run, leaveRunning } = await openSandbox()
    await leaveRunning('echo ready; sleep 600')
    fs.rmSync(files.project, { recursive: true })
    files.write('fresh', 'fresh\n')
    expect(await run('cat fresh && touch new')).toMatchObject({ code: 0, output: 'fresh\n' })
    expect(files.exists('new')).toBe(true)
  })

  test('a granted folder that has become a link grants nothing', async () => {
    const { files, run, grant } = await openSandbox()
    files.sh('mkdir ~/docs ~/private; touch ~/private/decoy')
    await grant('~/docs', 'read')
    files.sh('rmdir ~/docs; ln -s private ~/docs')
    expect((await run(whichSucceed({ link: 'ls ~/docs/decoy', target: 'ls ~/private/decoy' }))).output).toBe('')
  })
})

describe.runIf(onLinux)('what commands share', () => {
  test("a thread's commands share a tmp and can end each other; another thread sees neither", async () => {
    const { run, leaveRunning, newThread, until } = await openSandbox()
    const sleeper = await leaveRunning('echo $$ > /tmp/pid; echo ready; exec sleep 600')
    const look = whichSucceed({ tmp: 'cat /tmp/pid', process: 'grep -x sleep /proc/[0-9]*/comm' })
    expect((await run(look, await newThread())).output).toBe('')
    expect((await run(look)).output).toBe('tmp\nprocess\n')
    await run('kill $(cat /tmp/pid)')
    expect(await until(() => sleeper().exitCode)).toBe(143)
  })

  test("a command that kills the sandbox's first process and its own parent leaves the thread working, and orphans are reaped", async () => {
    const { runAll } = await openSandbox()
    const [, , after] = await runAll([
      'test "$(cat /proc/1/comm)" = bash && test $$ -lt 100 && kill -9 1 $PPID',
      '(true & echo $! > /tmp/orphan)',
      'while test -e /proc/$(cat /tmp/orphan); do sleep 0.01; done; echo reaped',
    ])
    expect(after).toMatchObject({ code: 0, output: 'reaped\n' })
  })
})

describe.runIf(onLinux)('changing access while commands run', () => {
  test('revoking a grant ends the commands that could reach it, and later ones cannot', async () => {
    const { files, run, grant, leaveRunning, call, until } = await openSandbox()
    files.write('~/docs/file', 'text')
    const { id } = await grant('~/docs', 'read')
    const reader = await leaveRunning('touch /tmp/kept; (env -i setsid sleep 600 &); echo ready; sleep 600')
    await call('grant/revoke', { grantId: id })
    expect(files.processes()).toEqual([])
    await until(() => reader().status === 'interrupted')
    expect((await run(whichSucceed({ docs: 'cat ~/docs/file', tmp: 'cat /tmp/kept' }))).output).toBe('tmp\n')
  })

  test('going read-only ends the commands that could write, and tells the model why', async () => {
    const { files, turn, call, thread, until } = await openSandbox()
    const running = turn(['echo ready; sleep 600', 'touch new'])
    await until(() => thread.items('command_execution')[0]?.output)
    await call('thread/setMode', { threadId: thread.id, mode: 'read-only' })
    const { outputs } = await running
    expect(outputs).toEqual([expect.stringMatching(/^Process stopped.*narrowed/), expect.stringMatching(/Read-only/)])
    expect([files.processes(), files.exists('new')]).toEqual([[], false])
  })

  test("adding a grant keeps the thread's server and its tmp", async () => {
    const { files, run, grant, leaveRunning } = await openSandbox()
    files.write('~/docs/file', 'docs\n')
    await leaveRunning(
      `echo tmp > /tmp/file; node -e "http.createServer((_, r) => r.end('server')).listen(3000, () => console.log('ready'))"`,
    )
    await grant('~/docs', 'read')
    expect((await run('cat ~/docs/file /tmp/file; curl -s localhost:3000')).output).toBe('docs\ntmp\nserver')
  })
})
