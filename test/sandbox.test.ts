import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { escalated } from './app.ts'
import { onLinux, whichSucceed } from './commands.ts'
import { openSandbox } from './sandbox.test.fixture.ts'

describe.runIf(onLinux)("a thread's sandbox", () => {
  test("no command gets Electron's variables or a model's key, and only one outside gets the user's secrets", async () => {
    const { run, turn, call, thread } = await openSandbox({
      prepare: ({ env }) =>
        Object.assign(env, {
          OPENAI_API_KEY: 'decoy',
          GITHUB_TOKEN: 'decoy',
          ELECTRON_RUN_AS_NODE: 'electron',
          CHROME_DESKTOP: 'electron',
          ORIGINAL_XDG_CURRENT_DESKTOP: 'electron',
        }),
    })
    const { output } = await run('env; cat /proc/[0-9]*/{environ,cmdline} 2>/dev/null')
    expect(output).toContain('LANG=C.UTF-8')
    expect(output).not.toMatch(/decoy|[=\0]electron/)

    await call('thread/setMode', { threadId: thread.id, mode: 'full-access' })
    const { outputs } = await turn([(reply) => reply.exec('env', escalated)])
    expect(outputs[0]).toContain('GITHUB_TOKEN=decoy')
    expect(outputs[0]).not.toMatch(/=electron|OPENAI_API_KEY/)
  })

  test("a project's name can hold spaces, quotes, a line break and other odd characters", async () => {
    const { files, run, openFolder } = await openSandbox()
    const folder = files.at(`~/-my "shop" it's $HOME\\ *,é\n日本 `)
    fs.cpSync(files.project, folder, { recursive: true })
    const attempts = { commit: 'touch new && git add new && git commit -m new', hook: 'touch .git/hooks/new' }
    expect((await run(whichSucceed(attempts), await openFolder(folder))).output).toBe('commit\n')
    expect(fs.existsSync(`${folder}/new`)).toBe(true)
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
})
