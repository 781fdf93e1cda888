import { describe, expect, test } from 'vitest'
import { onLinux, openCommands } from './commands.ts'
import { openSandbox } from './sandbox.test.fixture.ts'

function openWithNeighbours() {
  const opened = openCommands()
  const { files, grant } = opened
  for (const name of ['~/code/other/data.json', '~/docs/file', '~/docs/old', '~/.config/shop/settings'])
    files.write(name, '{}\n')
  files.write('~/.warrant/config.toml', '')
  files.sh('ln -s ../other/data.json link')
  grant('~/docs', 'read')
  return opened
}

describe.runIf(onLinux)('when the sandbox is in the way', () => {
  test('the model is told the same whether or not a hidden file exists; the user is offered it only when it does', async () => {
    const { files, thread, runAll, run, call } = await openSandbox()
    files.write('~/code/other/data.json', '{}\n')
    const [there, missing] = await runAll(['cat ../other/data.json', 'cat ../other/none.json'])
    expect(there.notice).toContain('request_access')
    expect(missing.notice.replace('none.json', 'data.json')).toBe(there.notice)
    const items = thread.items('command_execution')
    expect(items.map(({ obstacle }) => obstacle && obstacle.offer)).toEqual([
      { path: files.at('~/code/other/data.json'), access: 'read' },
      null,
    ])
    expect(items[1].obstacle).toBeNull()
    await call('grant/accept', { itemId: items[0].id, scope: 'thread' })
    expect(await run('cat ../other/data.json')).toMatchObject({ code: 0, notice: null })
  })

  test('the offer is the least that makes the retry work', async () => {
    const { files, grants, finish } = openWithNeighbours()
    for (const name of ['other', 'second']) files.write(`~/code/${name}/more.json`, '{}\n')
    files.write('~/pythons/3/lib/os', 'standard library\n')
    files.write('~/pythons/3/bin/python', '#!/bin/sh\ncat ~/pythons/3/lib/os\n', 0o755)
    files.write('.venv/pyvenv.cfg', `home = ${files.at('~/pythons/3/bin')}\n`)
    files.write('.venv/bin/activate', 'PATH=$PWD/.venv/bin:$PATH\n')
    files.sh('ln -s ~/pythons/3/bin/python .venv/bin/python')
    // No offer covers a later case.
    for (const [text, path, access] of [
      ['cat link', '~/code/other/data.json', 'read'],
      [`node -e "require('../other/more.json')"`, '~/code/other/more.json', 'read'],
      ['source .venv/bin/activate && python 2>&1 | grep standard', '~/pythons/3', 'read'],
      ['cd ../second', '~/code/second', 'read'],
      ['echo new > ../other/new', '~/code/other', 'write'],
      ['echo more >> ~/docs/file', '~/docs/file', 'write'],
      ['rm ~/docs/old', '~/docs', 'write'],
      ['mkdir -p ~/.local/share/tool/tmp$RANDOM 2>&1 | tail', '~/.local/share/tool', 'write'],
      [`node -e "fs.mkdirSync(os.homedir() + '/.tool/' + process.pid, { recursive: true })"`, '~/.tool', 'write'],
    ]) {
      const { obstacle } = await finish(text)
      expect(obstacle, text).toMatchObject({ certain: true, grantable: true, offer: { path: files.at(path), access } })
      if (!files.exists(path)) files.sh(`mkdir -p ${path}`)
      grants.push(obstacle.offer)
      expect(await finish(text), text).toMatchObject({ code: 0, obstacle: null })
    }
  })

  test("the home folder, its crowded folders, the system and Warrant's data are never offered", async () => {
    const { finish } = openWithNeighbours()
    for (const text of ['touch ~/new', 'touch ~/.config/new', 'mkdir /usr/lib/new', 'cat ~/.warrant/config.toml'])
      expect((await finish(text)).obstacle, text).toMatchObject({ certain: true, offer: null })
  })

  test('the path is found however a program words its error', async () => {
    const { files, commands, finish } = openWithNeighbours()
    const { command } = await finish('false')
    const file = files.at('~/docs/new')
    for (const wording of [
      `error: failed to create directory \`${file}\`: Read-only file system (os error 30)`,
      `go: mkdir ${file}: read-only file system`,
      `OSError: [Errno 30] Read-only file system: '${file}'`,
      `touch: ${file}: Operation not permitted`,
    ]) {
      const { offer } = commands.threadSandbox.obstacleOf(command, wording, 1)
      expect(offer, wording).toEqual({ path: files.at('~/docs'), access: 'write' })
    }
  })

  test("a registry's wish for a login, and pnpm's for its store, are explained", async () => {
    const { files, commands, finish } = openWithNeighbours()
    const { command } = await finish('false')
    const obstacleIn = (output) => commands.threadSandbox.obstacleOf(command, output, 1)
    expect(obstacleIn('npm error code E401').cause).toContain('no credentials')
    expect(obstacleIn('expected 200, got 401 Unauthorized')).toBeNull()
    const { offer } = obstacleIn(`are currently linked from the store at "${files.at('~/docs/v10')}".`)
    expect(offer).toEqual({ path: files.at('~/docs'), access: 'write' })
  })

  test('ordinary failures are not put down to it', async () => {
    const { finish } = openWithNeighbours()
    for (const text of [
      'cat missing.txt',
      'cat /tmp/missing ~/docs/missing /etc/missing',
      './missing.sh',
      'no-such-program',
      `node -e "require('left-out')"`,
      `node -e "require('./missing')"`,
      'make',
      'git show HEAD:missing',
      `echo "FAIL: route '/api/users' does not exist"; false`,
    ]) {
      const { code, obstacle } = await finish(text)
      expect([code > 0, obstacle], text).toEqual([true, null])
    }
  })
})
