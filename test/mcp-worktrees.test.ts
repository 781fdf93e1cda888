import { expect, test } from 'vitest'
import { addServers, calling, odd, patiently, shipServer } from './mcp.test.fixture.ts'
import { openParallel } from './parallel.ts'
import { onLinux } from './sandbox.test.fixture.ts'

test.runIf(onLinux)(
  'a project’s server works in the sandbox of the worktree that calls it, runs only the trusted script, and ends with a child',
  async () => {
    const { call, engine, files, until, app, projectId, inWorktree, script, outputsOf } = await openParallel({
      prepare(files) {
        shipServer(files, { env: { TRACE: '/tmp/trace' } })
        addServers(files, { tied: odd(files, files.project) })
      },
    })
    const ref = { name: 'own', projectId }
    const { digest } = await until(() => app.state.mcp.find(({ name }) => name === 'own'))
    await call('mcp/consent', { ...ref, digest, given: true })
    engine.permissions.allowTool({ projectId, threadId: null }, { server: 'own', tool: 'run', identity: digest })
    await call('mcp/restart', ref)
    const write = calling('mcp__own__run', {
      command: `touch ${files.at('made.txt')} 2>/dev/null; printf Written. | tee made.txt`,
    })

    const thread = await inWorktree('Write', [write, 'cat made.txt'])
    expect([outputsOf('Write')[1], files.exists('made.txt')]).toEqual([expect.stringContaining('Written.'), false])
    expect(thread.items('notice')).toMatchObject([
      { text: expect.stringMatching(/tied .* not in this thread’s worktree/) },
    ])

    await call('mcp/stop', ref)
    const before = files.processes().length
    const child = calling('spawn_agent', { task: 'Help', role: 'writer' })
    script('Help', write)
    await inWorktree('Change', [child, 'echo >> server.mjs', write])
    expect(outputsOf('Help')).toEqual(['Written.'])
    expect(outputsOf('Change').at(-1)).toMatch(/nothing ran.*server.mjs in this worktree/)
    await expect.poll(() => files.processes().length, patiently).toBeLessThanOrEqual(before)
  },
)
