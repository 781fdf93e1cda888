import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { findProgram } from '../src/main/system/programs.ts'
import { Refusal } from '../src/shared/errors.ts'
import { backend } from './backend.ts'
import { NEVER, onLinux, openCommands } from './commands.ts'
import { scratch } from './scratch.ts'

const file = (name, text, mode = 'file') => ({ path: name, content: { bytes: Buffer.from(text), mode } })
const absent = (name) => ({ path: name, content: null })

/** The real sandbox, on a kernel without overlays or, as on macOS, with no way to show a folder in another's place. */
function backendWith(way) {
  if (way === 'overlay') return backend
  const overlay = way === 'copy' ? () => Promise.reject(new Error('unknown filesystem type')) : null
  return { ...backend, open: async (options) => Object.assign(await backend.open(options), { overlay }) }
}

function setUp(way, files = scratch()) {
  const opened = openCommands({ files, backend: backendWith(way) })
  /** A view waits for the second in which its files were written to pass, so they are made older. */
  function open(placed, root = files.project) {
    files.sh('find ~ -name views -prune -o -type f -exec touch -d "-1 minute" {} +')
    return opened.commands.openView(root, placed, NEVER)
  }
  return { ...opened, open }
}

test.runIf(onLinux)('a command can have the last word on its variables, and a log of all its output', async () => {
  const { files, commands, run } = setUp('overlay')
  const environment = (env) => ({ ...env, API_TOKEN: 'kept', GOCACHE: 'mine' })
  await run('true')
  for (const sandboxed of [true, false]) {
    const log = files.at(`~/logs/${sandboxed}.log`)
    await run('echo $API_TOKEN $GOCACHE', { sandboxed, environment, log })
    expect(files.read(log)).toBe('kept mine\n')
  }
  expect(await run('echo "$API_TOKEN$TMPDIR"')).toBe(`${commands.threadSandbox.temporaryInside}\n`)
})

describe.runIf(onLinux).each(['overlay', 'copy', 'copy elsewhere'])('by %s', (way) => {
  test('a view shows the files put in place, tells what became of them, and keeps all writing to itself', async () => {
    const { files, warrantHome, grants, cache, run, open } = setUp(way)
    const names = ['kept', 'read', 'unread', 'rewritten', 'removed', 'was-file', 'was-folder/a/b', 'new/deep/only']
    for (const name of [...names, 'new/__pycache__/only.pyc', 'nested/a', '~/other/a', `${cache}/tool`])
      files.write(name, 'new\n')
    files.sh('ln -s ~/other way && ln -s ~/other other-way && git add . && git commit -qm second')
    grants.push({ path: files.at('nested'), access: 'write' }, { path: files.at('~/other'), access: 'write' })
    const state = () => files.sh(`find . ~/other ${cache} -type f -exec cksum {} + -o -print | sort`)
    const before = state()

    const view = await open([
      ...['read', 'unread', 'rewritten', 'removed', 'was-file/a', 'was-folder', 'way/a'].map((n) => file(n, 'old\n')),
      ...[file('bin/tool', 'echo ran', 'executable'), file('link', 'kept', 'link')],
      ...['new/deep/only', 'other-way/a', 'never/there', 'made'].map(absent),
    ])
    expect([view.kind, view.root === files.project]).toEqual([way.split(' ')[0], way !== 'copy elsewhere'])
    const output = await run(
      `cat kept read link was-file/a was-folder way/a other-way/a $XDG_CACHE_HOME/tool; bin/tool; ls -d new never 2>/dev/null
      echo changed | tee rewritten made kept nested/a $XDG_CACHE_HOME/tool >/dev/null; rm removed
      mv nested moved && mkdir nested && rm -r .git/refs/tags && mkdir .git/refs/tags && ls -A nested moved
      touch ~/other/a .git/config 2>&1 | grep -c Read-only; ls ${warrantHome.root}/views/*/project-upper 2>/dev/null`,
      { view },
    )
    expect(output).toBe('new\nold\nnew\nold\nold\nold\nnew\nnew\nran\nmoved:\na\n\nnested:\n2\n')
    const asked = ['read', 'unread', 'rewritten', 'removed', 'made', 'new/deep/only']
    expect(asked.map((name) => view.wasRead(name))).toEqual([true, false, null, null, null, null])
    expect(asked.map((name) => view.wasRewritten(name))).toEqual([false, false, true, true, true, false])
    expect(files.read(path.join(view.written, 'made'))).toBe('changed\n')
    expect(await run('git status --short read && git ls-files kept', { view })).toBe(' M read\nkept\n')
    expect(await run(`cat ${files.project}/read 2>/dev/null`, { view })).toBe(way === 'copy elsewhere' ? '' : 'old\n')

    await view.dispose()
    expect(state()).toBe(before)
    expect(fs.readdirSync(warrantHome.file('views'))).toEqual([])
    await expect(run('true', { view })).rejects.toThrow('The private view has ended.')
  })

  test("a reader's view of a worktree in Warrant's home is writable, and the shared git folder is not", async () => {
    const files = scratch()
    files.env.WARRANT_HOME = files.at('~/a,b:c\\d e')
    const { warrantHome, grants, run, open } = setUp(way, files)
    const tree = warrantHome.file('worktrees/tree')
    files.sh(`git worktree add -q '${tree}'`)
    grants[0] = { path: tree, access: 'read', gitFolder: files.at('.git') }
    const view = await open([file('README.md', 'old')], tree)
    const text = 'touch made "$XDG_CACHE_HOME/made"; git status --short; git branch b 2>&1 | grep -c Read-only'
    expect(await run(text, { view })).toBe(' M README.md\n?? made\n1\n')
    expect(files.sh(`git -C '${tree}' status --short; ls '${warrantHome.cache('project')}'`)).toBe('')
  })
})

describe.runIf(onLinux)('a view', () => {
  test.each(['overlay', 'copy'])("by %s keeps Warrant's home hidden when the project holds it", async (way) => {
    const files = scratch()
    files.env.WARRANT_HOME = files.at('data/warrant')
    files.write('data/warrant/private', 'private')
    const { run, open } = setUp(way, files)
    const view = await open([file('README.md', 'old\n')])
    expect(view.kind).toBe(way)
    const text = 'cat README.md; mv data moved 2>/dev/null; ls; find . -name private; touch $XDG_CACHE_HOME/made'
    expect(await run(text, { view })).toBe('old\nREADME.md\ndata\n')
    expect(files.sh(`find . ${view.written} -name private -o -name made`)).toBe('./data/warrant/private\n')
  })

  test.runIf(findProgram('make') && findProgram('python3'))(
    'has make and Python run the files put in place, even within the second of the last build',
    async () => {
      const { files, commands, run } = setUp('overlay')
      files.write('Makefile', 'built: source\n\t@cp source built\n')
      files.write('site/project.pth', files.at('src'))
      const check = `make -s; cat built; python3 -c 'import site; site.addsitedir("site"); import m; print(m.f(3, 2))'`
      files.write('source', 'new\n')
      files.write('src/m.py', 'f = lambda a, b: a + b\n')
      expect(files.sh(check)).toBe('new\n5\n')
      const old = [file('source', 'old\n'), file('src/m.py', 'f = lambda a, b: a - b\n')]
      expect(await run(check, { view: await commands.openView(files.project, old, NEVER) })).toBe('old\n1\n')
      expect(files.sh(check)).toBe('new\n5\n')
    },
  )

  test.runIf(process.getuid?.() === 0)("of another user's project is a copy, which can be written", async () => {
    const { files, run, open } = setUp('overlay')
    files.write('src/a', 'new\n')
    files.sh('chown -R 12345:12345 .')
    const view = await open([file('src/a', 'old\n')])
    expect([view.kind, await run('cat src/a; touch src/b', { view })]).toEqual(['copy', 'old\n'])
  })

  test('can be asked to be a copy, where a folder of the project can be renamed', async () => {
    const { files, commands, run } = setUp('overlay')
    files.sh('mkdir folder && find . -type f -exec touch -d "-1 minute" {} +')
    const view = await commands.openView(files.project, [], NEVER, { copy: true })
    expect(await run(`node -e 'fs.renameSync("folder", "moved")' && ls`, { view })).toBe('README.md\nmoved\n')
  })

  test('ends its commands when it is disposed of, and ends itself with its grant', async () => {
    const { grants, start, run, open } = setUp('overlay')
    const [first, second] = [await open([]), await open([])]
    const command = await start('sleep 600', { view: first })
    await first.dispose()
    expect((await command.exited).ended).toBe('stopped')
    expect(await run('cat README.md', { view: second })).toBe('A project.\n')
    await expect(run('true', { view: second, sandboxed: false })).rejects.toThrow('outside the sandbox')
    grants.pop()
    await expect(run('cat README.md', { view: second })).rejects.toThrow('has ended')
  })

  test('is refused with the cause, and leaves nothing behind', async () => {
    const { files, warrantHome, open } = setUp('copy elsewhere')
    const refusal = async (...args) => {
      const error = await open(...args).catch((thrown) => thrown)
      expect(error).toBeInstanceOf(Refusal)
      return error.message
    }
    expect(await refusal([file('../a', '')])).toBe('"../a" is not a path inside the project.')
    expect(await refusal([file('a', ''), file('a/b', '')])).toBe('a cannot be both a file and a folder.')
    expect(await refusal([], files.home)).toContain('is not a folder that this thread may read')
    expect(await refusal([file('a', '../b', 'link')])).toContain('the link a to ../b depends on')
    expect(await refusal([file('Cargo.toml', 'a = { path = "../a" }')])).toContain('a dependency (Cargo.toml)')
    files.write('site/a.pth', files.at('src'))
    expect(await refusal([])).toContain("an editable install (site/a.pth) depends on the project's path.")
    files.sh('rm -r site; mkdir -p .venv/bin; echo "VIRTUAL_ENV=$PWD/.venv" >.venv/bin/activate')
    expect(await refusal([])).toContain('a virtual environment (.venv/bin/activate)')
    files.sh('ln -s "$PWD/README.md" link')
    expect(await refusal([])).toContain('the link link to')
    files.sh('truncate -s 5G large')
    expect(await refusal([])).toContain('holds more than 4 GB.')
    expect(fs.readdirSync(warrantHome.file('views'))).toEqual([])
    await expect(openCommands({ files, backend: null }).commands.openView(files.project, [], NEVER)).rejects.toThrow(
      'A private view needs the sandbox.',
    )
  })

  test('is removed when Warrant is killed, and after a power cut by the next one', async () => {
    const { files, warrantHome, open } = setUp('overlay')
    const script = `import { Supervisor } from '${new URL('../src/main/system/supervisor.ts', import.meta.url)}'
      new Supervisor().removeAtEnd(process.argv[1]); process.kill(process.pid, 'SIGKILL')`
    const [killed, cut] = ['killed', 'cut'].map((name) => warrantHome.file(`views/warrant-view-${name}`))
    for (const folder of [killed, cut]) files.write(`${folder}/project/a`, '')
    fs.utimesSync(cut, 1, 1)
    await once(spawn(process.execPath, ['--input-type=module', '-e', script, killed]), 'exit')
    await expect.poll(() => files.exists(killed), { timeout: 30_000 }).toBe(false)
    await open([])
    expect(files.exists(cut)).toBe(false)
  })
})
