import { describe, expect, test } from 'vitest'
import { allow, deny } from './app.ts'
import { calling, patiently, shipServer } from './mcp.test.fixture.ts'
import { onLinux, openSandbox, serve } from './sandbox.test.fixture.ts'

const running = (command) => calling('mcp__own__run', { command })

/** A project whose own server is trusted, and whose tool `run` needs no question. */
async function trusting({ entry = {}, prepare = (_files) => {}, ...options } = {}) {
  const project = await openSandbox({ prepare: (files) => (shipServer(files, entry), prepare(files)), ...options })
  const { app, call, until, engine, projectId } = project
  const server = () => app.state.mcp[0]
  const { digest } = await until(server)
  await call('mcp/consent', { name: 'own', projectId, digest, given: true })
  engine.permissions.allowTool({ projectId, threadId: null }, { server: 'own', tool: 'run', identity: digest })
  await call('mcp/restart', { name: 'own', projectId })
  await until(() => server().state !== 'starting' && server().state !== 'idle')
  return { ...project, server }
}

describe.runIf(onLinux)('a project’s MCP server', () => {
  test('it has its thread’s folders and no others, follows the grants, and says when the sandbox stopped it', async () => {
    const { files, turn, thread, grant, call, server } = await trusting({
      entry: { env: { TRACE: 'trace', GIVEN: '${SHOP_TOKEN}' } },
      prepare(files) {
        files.write('~/notes/private', 'Private.')
        Object.assign(files.env, { SHOP_TOKEN: 'dummy-shop-token', OTHER_TOKEN: 'dummy-other-token' })
      },
    })
    expect(server().caution).toMatch(/in each thread’s sandbox.*It gets your SHOP_TOKEN/)
    const read = running('cat ~/notes/private')
    const first = await turn([
      read,
      running('touch made .git/hooks/pre-commit'),
      running('echo ${#GIVEN} ${#OTHER_TOKEN}'),
      'cat /proc/[0-9]*/environ 2>/dev/null | grep -ac GIVEN=',
    ])
    expect(first.outputs).toEqual([
      expect.stringMatching(/runs in the thread’s sandbox\. \S+private is outside the granted folders/),
      expect.stringMatching(/hooks, config and worktree list are guarded in the sandbox\.$/),
      '16 0\n',
      expect.stringMatching(/Output:\n0\n/),
    ])
    expect([files.exists('made'), first.receipt.notes.filter(({ kind }) => kind === 'outside')]).toEqual([true, []])

    const { id } = await grant('~/notes', 'read')
    expect((await turn([read])).outputs).toEqual(['Private.'])
    await call('grant/revoke', { grantId: id })
    await expect.poll(files.processes, patiently).toEqual([])
    await call('thread/setMode', { threadId: thread.id, mode: 'full-access' })
    expect((await turn([read])).outputs).toEqual(['Private.'])
    await call('thread/setMode', { threadId: thread.id, mode: 'auto' })
    await expect.poll(files.processes, patiently).toEqual([])
    expect((await turn([read])).outputs[0]).toContain('outside the granted folders')
  })

  test('it asks for a host as a command does, in the thread that called it', async () => {
    const [site, other] = [await serve((_, response) => response.end('Hi.')), await serve(() => {})]
    const { turn, newThread, until, server } = await trusting()
    const on = await newThread()
    const ended = turn([running(`curl -sSf ${site.url}`), running(`curl -sSf ${other.url}`)], { on })
    expect(await until(() => server().asksIn)).toBe(on.id)
    expect(await on.answer(allow())).toMatchObject({ kind: 'host', port: site.port, command: 'The MCP server own' })
    await on.answer(deny())
    const { outputs, receipt } = await ended
    expect(outputs).toEqual(['Hi.', expect.stringContaining(`127.0.0.2:${other.port} was not approved`)])
    expect([other.requests, JSON.stringify(receipt.notes)]).toEqual([[], expect.stringContaining('reached 127.0.0.2')])
  })

  test('one whose code lies outside the grants does not start, and the sandbox is named as the cause', async () => {
    const { server } = await trusting({
      entry: { args: ['../shared/server.mjs'] },
      prepare: ({ sh }) => sh('mkdir ../shared; mv server.mjs ../shared'),
    })
    expect(server().cause).toMatch(/thread’s sandbox\. \S+shared\/server.mjs is outside the granted folders/)
  })
})

test('without a sandbox a project’s program starts only with Full access, and the consent says so', async () => {
  const { files, server, call, thread, turn } = await trusting({ backend: null })
  expect([server(), files.exists('trace')]).toMatchObject([
    { caution: expect.stringContaining('no sandbox'), cause: expect.stringContaining('there is none') },
    false,
  ])
  await call('thread/setMode', { threadId: thread.id, mode: 'full-access' })
  await call('mcp/restart', { name: 'own', projectId: thread.summary().projectId })
  expect((await turn([running('echo ran')])).outputs).toEqual(['ran\n'])
})
