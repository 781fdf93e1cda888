// test/sandbox-other-user.test.ts runs this file again as an ordinary user, so it loads no engine.
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:net'
import path from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { openShell } from '../src/main/terminals/user-shell.ts'
import { limits } from '../src/shared/limits.ts'
import { onLinux, openCommands, whichSucceed } from './commands.ts'
import { scratch } from './scratch.ts'

function folderInTmp() {
  const folder = fs.mkdtempSync('/tmp/warrant-test-')
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }))
  return folder
}

describe.runIf(onLinux)('what a command can touch', () => {
  test('it reads the system and the grants, and writes only to writable grants, its tmp and the caches', async () => {
    const { files, run, grant } = openCommands()
    for (const name of ['~/.ssh/decoy', '~/code/other/file', '~/docs/file', '~/out/file']) files.write(name, 'text')
    files.sh('ln -s ~/.ssh/decoy link')
    grant('~/docs', 'read')
    grant('~/out', 'write')
    const output = await run(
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
    const { run } = openCommands()
    expect(await run('grep -E "^(Cap(Prm|Eff|Bnd|Amb)|NoNewPrivs)" /proc/self/status')).toMatch(
      /^(Cap\w+:\t0+\n){4}NoNewPrivs:\t1\n$/,
    )
    const output = await run(`id -u
      find /proc /sys/kernel -path "/proc/[0-9]*" -prune -o -type f ! -perm -o=w -writable -print 2>/dev/null
      for file in $(find /etc -type f ! -perm -o=r ! -empty 2>/dev/null); do test -r $file && echo $file; done
      test -s /etc/shadow -a -r /etc/shadow && echo shadow`)
    expect(output).toBe(`${process.getuid()}\n`)
  })

  test("it reaches no port and no socket of the host's, unless the socket is in a grant", async () => {
    const { files, run } = openCommands()
    const reached = []
    async function listen(name, ...address) {
      const server = createServer((socket) => socket.resume().end('HTTP/1.0 200 OK\r\n\r\n'))
      await once(server.on('connection', () => reached.push(name)).listen(...address), 'listening')
      onTestFinished(() => void server.close())
      return server.address()
    }
    const abstract = `warrant-test-${crypto.randomUUID()}`
    await listen('abstract', `\0${abstract}`)
    const overSocket = (name, file) => listen(name, file).then(() => `curl --unix-socket ${file} http://localhost`)
    const output = await run(
      whichSucceed({
        port: `curl http://127.0.0.1:${(await listen('port', 0, '127.0.0.1')).port}`,
        home: await overSocket('home', files.at('~/host.sock')),
        tmp: await overSocket('tmp', `${folderInTmp()}/host.sock`),
        abstract: `curl --abstract-unix-socket ${abstract} http://localhost`,
        granted: await overSocket('granted', files.at('granted.sock')),
      }),
    )
    expect([output, reached]).toEqual(['granted\n', ['granted']])
  })

  test('no process in the sandbox shows a secret, and no command line shows a variable', async () => {
    const files = scratch()
    Object.assign(files.env, {
      OPENAI_API_KEY: 'decoy',
      GITHUB_TOKEN: 'decoy',
      DATABASE_URL: 'postgres://user:decoy@db/shop',
      SSH_AUTH_SOCK: '/decoy',
      SHOP_COLOUR: 'two\nlines',
    })
    const { run } = openCommands({ files })
    const output = await run('env; cat /proc/[0-9]*/{environ,cmdline} 2>/dev/null')
    expect(output).toContain('SHOP_COLOUR=two\nlines\n')
    expect(output).not.toContain('decoy')
    // Other users of the machine can read command lines.
    expect(await run('grep -ls SHOP_COLOU[R] /proc/[0-9]*/cmdline')).toBe('')
  })

  test("it inherits no descriptor, and cannot see the user's terminal, with a terminal of its own or without", async () => {
    const { files, sandbox, finish } = openCommands()
    await openShell(sandbox, 'thread', files.project, { cols: 80, rows: 24 })
    const look = 'ls -1 /proc/$$/fd /dev/pts; ls -l /proc/[0-9]*/fd 2>/dev/null | grep -c ptmx'
    for (const tty of [false, true]) {
      const output = (await finish(look, { tty })).command.output.take(limits.toolResult)
      expect(output).toBe(`/dev/pts:\nptmx\n\n${/\/proc\/\d+\/fd/.exec(output)?.[0]}:\n0\n1\n2\n0\n`)
    }
  })

  test("Warrant's own data stays hidden and in place, even when the home folder is granted", async () => {
    const files = scratch()
    files.env.WARRANT_HOME = files.at('~/.local/share/warrant')
    files.write('~/.local/share/warrant/config.toml', '')
    const { run, grant } = openCommands({ files })
    grant('~', 'write')
    const output = await run(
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
    const { run, finish } = openCommands()
    const log = /Full output: (.*)/.exec((await finish('seq 100000')).command.output.take(limits.toolResult))[1]
    expect(await run(`wc -l < ${log}; test -w ${log} || echo read-only`)).toBe('100000\nread-only\n')
  })

  test('without a writable grant it writes to its tmp alone, and leaves nothing in the shared cache', async () => {
    const { files, run, grants, cache } = openCommands()
    grants[0].access = 'read'
    const attempts = { project: 'touch new', git: 'git tag v1', tmp: 'mktemp', cache: 'mkdir -p $XDG_CACHE_HOME/new' }
    expect([await run(whichSucceed(attempts)), files.exists(`${cache}/new`)]).toEqual(['tmp\ncache\n', false])
  })
})

describe.runIf(onLinux)('where a project can be', () => {
  const commit = 'touch new && git add new && git commit -m new'

  test("a project and Warrant's data can both lie under /tmp, whose other files stay hidden", async () => {
    const [files, root] = [scratch(), folderInTmp()]
    files.env.WARRANT_HOME = `${root}/data`
    fs.cpSync(files.project, `${root}/shop`, { recursive: true })
    for (const name of ['decoy', 'data/config.toml']) files.write(`${root}/${name}`, '')
    const { run, grants } = openCommands({ files })
    grants[0].path = `${root}/shop`
    const attempts = {
      commit,
      tmp: 'mktemp',
      cache: 'touch $XDG_CACHE_HOME/new',
      decoy: 'ls ../decoy',
      data: 'ls ../data/config.toml',
      beside: 'touch ../new',
    }
    expect(await run(whichSucceed(attempts))).toBe('commit\ntmp\ncache\n')
    expect(fs.existsSync(`${root}/shop/new`)).toBe(true)
  })

  test('a project that is deleted and made again is seen afresh by a sandbox that stayed open', async () => {
    const { files, run, leaveRunning } = openCommands()
    await leaveRunning('echo ready; sleep 600')
    fs.rmSync(files.project, { recursive: true })
    files.write('fresh', 'fresh\n')
    expect([await run('cat fresh && touch new'), files.exists('new')]).toEqual(['fresh\n', true])
  })

  test('a granted folder that has become a link grants nothing', async () => {
    const { files, run, grant } = openCommands()
    files.write('~/private/decoy', '')
    fs.symlinkSync('private', files.at('~/docs'))
    grant('~/docs', 'read')
    expect(await run(whichSucceed({ link: 'ls ~/docs/decoy', target: 'ls ~/private/decoy' }))).toBe('')
  })
})

describe.runIf(onLinux)('what commands share', () => {
  test("a thread's commands share a tmp and can end each other; another thread sees neither", async () => {
    const { run, leaveRunning, newThread } = openCommands()
    const sleeper = await leaveRunning('echo $$ > /tmp/pid; echo ready; exec sleep 600')
    const look = whichSucceed({ tmp: 'cat /tmp/pid', process: 'grep -x sleep /proc/[0-9]*/comm' })
    expect(await newThread().run(look)).toBe('')
    expect(await run(`${look}\nkill $(cat /tmp/pid)`)).toBe('tmp\nprocess\n')
    expect((await sleeper.exited).code).toBe(143)
  })

  test("a command that kills the sandbox's first process and its own parent leaves the thread working, and orphans are reaped", async () => {
    const { run } = openCommands()
    await run('test "$(cat /proc/1/comm)" = bash && test $$ -lt 100 && kill -9 1 $PPID')
    await run('(true & echo $! > /tmp/orphan)')
    expect(await run('while test -e /proc/$(cat /tmp/orphan); do sleep 0.01; done; echo reaped')).toBe('reaped\n')
  })

  test("adding a grant keeps the thread's server and its tmp, and taking it away ends the server", async () => {
    const { files, commands, run, grant, grants, leaveRunning } = openCommands()
    files.write('~/docs/file', 'docs\n')
    const server = await leaveRunning(
      `echo tmp > /tmp/file; node -e "http.createServer((_, r) => r.end('server')).listen(3000, () => console.log('ready'))"`,
    )
    grant('~/docs', 'read')
    expect(await run('cat ~/docs/file /tmp/file; curl -s localhost:3000')).toBe('docs\ntmp\nserver')
    grants.pop()
    await commands.enforceGrants()
    expect([(await server.exited).ended, files.processes()]).toEqual(['revoked', []])
  })
})
