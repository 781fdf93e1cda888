import { describe, expect, test } from 'vitest'
import { onLinux, openSandbox, serve } from './sandbox.test.fixture.ts'

async function openWithNeighbours() {
  const project = await openSandbox()
  for (const name of ['~/code/other/data.json', '~/docs/file', '~/docs/old', '~/.config/shop/settings'])
    project.files.write(name, '{}\n')
  project.files.sh('ln -s ../other/data.json link')
  await project.grant('~/docs', 'read')
  return { ...project, last: () => project.thread.items('command_execution').at(-1) }
}

describe.runIf(onLinux)('when the sandbox is in the way', () => {
  test.each([
    ['cat ../other/data.json', '~/code/other/data.json', 'read'],
    ['cat link', '~/code/other/data.json', 'read'],
    ['cd ../other', '~/code/other', 'read'],
    [`node -e "require('../other/data.json')"`, '~/code/other/data.json', 'read'],
    ['echo new > ../other/new', '~/code/other', 'write'],
    ['echo more >> ~/docs/file', '~/docs/file', 'write'],
    ['rm ~/docs/old', '~/docs', 'write'],
  ])('after %s the offer is %s to %s, and accepting it makes the retry work', async (command, path, access) => {
    const { files, run, call, last } = await openWithNeighbours()
    expect((await run(command)).notice).toContain('request_access')
    expect(last().obstacle.offer).toEqual({ path: files.at(path), access })
    await call('grant/accept', { itemId: last().id, scope: 'thread' })
    expect(await run(command)).toMatchObject({ code: 0, notice: null })
  })

  test("the home folder, its crowded folders, the system and Warrant's data are never offered", async () => {
    const { thread, runAll } = await openWithNeighbours()
    const commands = ['touch ~/new', 'mkdir -p ~/.config/tool', 'mkdir /usr/lib/new', 'cat ~/.warrant/config.toml']
    await runAll(commands)
    expect(thread.items('command_execution').map(({ obstacle }) => obstacle?.offer)).toEqual(commands.map(() => null))
  })

  test('the model is told the same whether or not a hidden file exists, and the user only when it does', async () => {
    const { thread, runAll } = await openWithNeighbours()
    const [there, missing] = await runAll(['cat ../other/data.json', 'cat ../other/none.json'])
    expect(missing.notice.replace('none.json', 'data.json')).toBe(there.notice)
    expect(thread.items('command_execution').map(({ obstacle }) => obstacle !== null)).toEqual([true, false])
  })

  test("a refused connection is explained when the server is the user's own, outside the sandbox", async () => {
    const { runAll } = await openSandbox()
    const { port, server } = await serve(() => {}, '127.0.0.1')
    const commands = [`curl -sS localhost:${port}`, `node -e "net.connect(${port}, '127.0.0.1')"`]
    for (const { notice } of await runAll(commands)) expect(notice).toContain(`server on port ${port}`)
    server.close()
    for (const { notice } of await runAll(commands)) expect(notice).toBeNull()
  })

  test('the path is found however a program words its error', async () => {
    const { files, thread, runAll } = await openWithNeighbours()
    const file = files.at('~/docs/new')
    const wordings = [
      `error: failed to create directory \`${file}\`: Read-only file system (os error 30)`,
      `go: mkdir ${file}: read-only file system`,
      `OSError: [Errno 30] Read-only file system: '${file}'`,
      `touch: ${file}: Operation not permitted`,
    ]
    await runAll(wordings.map((wording) => `cat <<'END'\n${wording}\nEND\nfalse`))
    expect(thread.items('command_execution').map(({ obstacle }) => obstacle.offer)).toEqual(
      wordings.map(() => ({ path: files.at('~/docs'), access: 'write' })),
    )
  })

  test('ordinary failures get no note', async () => {
    const { runAll } = await openWithNeighbours()
    const results = await runAll([
      'cat missing.txt',
      'cat /tmp/missing ~/docs/missing /etc/missing',
      './missing.sh',
      'no-such-program',
      `node -e "require('left-out')"`,
      `node -e "require('./missing')"`,
      'make',
      'git show HEAD:missing',
      `echo "FAIL: route '/api/users' does not exist"; false`,
    ])
    expect(results.map(({ code, notice }) => [code > 0, notice])).toEqual(results.map(() => [true, null]))
  })
})
