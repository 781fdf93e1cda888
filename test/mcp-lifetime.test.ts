import { expect, test } from 'vitest'
import { connectModel } from './app.ts'
import { runHere, startCli } from './cli.ts'
import { addServers, odd, openWith, patiently, traced, calling } from './mcp.test.fixture.ts'
import { onLinux } from './sandbox.test.fixture.ts'
import { scratch } from './scratch.ts'

test.runIf(onLinux)(
  'no server process is left once the last thread that uses it is stopped, or Warrant quits',
  async () => {
    const { thread, newThread, turn, model, call, files, close, server } = await openWith((files) => ({
      odd: odd(files, '--stubborn'),
    }))
    const other = await newThread()
    model.steps.push(calling('mcp__odd__hang'), calling('mcp__odd__hang'))
    await Promise.all([thread.send(), other.send()])
    await expect.poll(() => traced(files), patiently).toEqual(['start', 'hang', 'hang'])

    await call('turn/stop', { threadId: thread.id })
    await thread.ended()
    expect(thread.items('mcp_tool_call')).toMatchObject([{ status: 'interrupted', outcomeUnknown: true }])
    expect(server('odd').state).toBe('running')
    await call('turn/stop', { threadId: other.id })
    await expect.poll(files.processes, patiently).toEqual([])

    const { outputs, requests } = await turn([calling('mcp__odd__hello')])
    expect([requests[0].outputs, outputs]).toEqual([[expect.stringContaining('outcome unknown')], ['Hello.']])
    expect(files.processes().length).toBeGreaterThan(1)
    await close()
    expect(files.processes()).toEqual([])
  },
)

test.runIf(onLinux)(
  'a headless run cancels a server’s question, and leaves no server behind even when it is killed',
  async () => {
    const files = scratch()
    const model = await connectModel(files)
    addServers(files, { odd: odd(files, '--stubborn') })
    const args = ['exec', '-s', 'danger-full-access', 'Work.']
    model.steps.push(calling('mcp__odd__ask', { message: 'Which?' }))
    expect((await runHere(files, args)).code).toBe(0)
    expect([model.requests.at(-1).outputs, files.processes()]).toEqual([['{"action":"cancel"}'], []])

    model.steps.push(calling('mcp__odd__hang'))
    const { child } = startCli(files, args)
    await expect.poll(() => traced(files), patiently).toContain('hang')
    child.kill('SIGKILL')
    await expect.poll(files.processes, patiently).toEqual([])
  },
)
