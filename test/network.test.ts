import dns from 'node:dns/promises'
import { once } from 'node:events'
import { syncBuiltinESMExports } from 'node:module'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { lookUpAll } from '../src/main/sandbox/network/route.ts'
import { allow, deny } from './app.ts'
import { onLinux, openSandbox, serve } from './sandbox.test.fixture.ts'

/** As behind a company's proxy, no name can be looked up. So nothing can reach beyond this machine. */
async function withoutNameServer() {
  const spy = vi.spyOn(dns, 'lookup').mockRejectedValue(new Error('no name server'))
  syncBuiltinESMExports()
  onTestFinished(() => {
    spy.mockRestore()
    syncBuiltinESMExports()
  })
  await expect(lookUpAll('localhost')).rejects.toThrow('no name server')
}

const hello = (_request, response) => response.end('hello\n')

/** Runs a command and gives the one answer that it needs. */
async function runAnswering({ run, thread }, command, decision, on = thread) {
  const [result] = await Promise.all([run(command, on), on.answer(decision)])
  return result
}

describe.runIf(onLinux)('the way out to the network', () => {
  test('the connection waits for the answer, and "once" covers all connections of that command alone', async () => {
    const project = await openSandbox()
    const { thread, run, model } = project
    const { url, port, requests } = await serve(hello)
    const command = `for n in 1 2 3; do curl -s ${url} & done; wait; curl -s --proxytunnel ${url}`
    const running = run(command)
    await thread.question()
    expect([requests, model.requests.length]).toEqual([[], 1])
    expect(await thread.answer(allow())).toMatchObject({ kind: 'host', port, reach: 'loopback', command })
    expect(await running).toEqual({ code: 0, notice: null, output: 'hello\n'.repeat(4) })
    expect(thread.items('approval')).toHaveLength(1)

    const denied = await runAnswering(project, `curl -fs ${url}`, deny('Use the mirror.'))
    expect(project.model.requests.at(-1).text).toContain('and says: Use the mirror.')
    expect([denied.code, denied.notice, requests.length]).toEqual([22, expect.stringContaining(`:${port} was not`), 4])
  })

  test('the call is not handed back to the model while its question is open', async () => {
    const { thread, turn, model, files, until } = await openSandbox()
    const { url } = await serve(hello)
    files.sh('mkfifo go')
    const running = turn([
      (reply) => reply.exec(`read < go; curl -s ${url}`, { yield_time_ms: 0 }),
      async (reply, { outputs }) => {
        files.write('go', '\n')
        await thread.question()
        reply.call('write_stdin', { session_id: /ID (\d+)/.exec(outputs[0])[1], yield_time_ms: 0 })
      },
    ])
    // A command is listed only after a while, by which time the poll's own wait has run out.
    await thread.question()
    await until(() => thread.view.state.terminals.length > 0)
    expect(model.requests.length).toBeLessThan(3)
    await thread.answer(allow())
    expect((await running).status).toBe('completed')
  })

  test('"for this thread" spares that thread the question, and "always" spares the project', async () => {
    const project = await openSandbox()
    const command = `curl -fs ${(await serve(hello)).url}`
    const [second, third] = [await project.newThread(), await project.newThread()]
    const results = [
      await runAnswering(project, command, allow('thread')),
      await project.run(command),
      await runAnswering(project, command, allow('always'), second),
      await project.run(command, third),
      await runAnswering(project, `curl -fs ${(await serve(hello)).url}`, deny(), third),
    ]
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0, 22])
  })

  test('commands that want the same host at the same time are covered by one answer for the thread', async () => {
    const { thread, runAll, until } = await openSandbox()
    const { url } = await serve(hello)
    // Unlike curl, bash can say when its request has been sent.
    const command = `exec 3<>/dev/tcp/127.0.0.1/\${http_proxy##*:}; printf 'GET ${url}/ HTTP/1.0\\r\\nProxy-Authorization: Basic %s\\r\\n\\r\\n' $(name=\${http_proxy#*//}; printf \${name%@*} | base64 -w0) >&3; echo sent; tail -1 <&3`
    const running = runAll([(reply) => [1, 2].forEach(() => reply.exec(command, { yield_time_ms: 60_000 }))])
    await until(() => thread.items('command_execution').filter(({ output }) => output).length === 2)
    await thread.answer(allow('thread'))
    expect((await running).map(({ output }) => output)).toEqual(['sent\nhello\n', 'sent\nhello\n'])
    expect(thread.items('approval')).toHaveLength(1)
  })

  test('a client that gives up while the question is open is told why, and the question goes away', async () => {
    const { files, thread, run, until, app } = await openSandbox()
    files.sh('mkfifo give-up')
    const running = run(`curl -s ${(await serve(hello)).url} & read < give-up; kill $!; exit 28`)
    await thread.question()
    files.write('give-up', '\n')
    expect((await running).notice).toMatch(/127\.0\.0\.2:\d+ was not approved/)
    await until(() => app.state.approvals.length === 0)
  })

  test('revoking a host cuts its live connection, and the next one asks again', async () => {
    const project = await openSandbox()
    const { thread, until, call, app } = project
    const { url } = await serve((_request, response) => response.write('flowing\n'))
    const running = runAnswering(project, `curl -sN ${url}; echo "cut $?"; curl -fs ${url}`, allow('always'))
    await until(() => thread.items('command_execution')[0]?.output.includes('flowing'))
    const { id } = await until(() => app.state.permissions.hosts[0])
    await call('host/revoke', { hostId: id })
    await thread.answer(deny())
    expect(await running).toMatchObject({ code: 22, output: expect.stringMatching(/^flowing\ncut [1-9]/) })
  })

  test("the user's own proxy carries the request, and its password stays outside the sandbox", async () => {
    await withoutNameServer()
    const upstream = await serve((request, response) => response.end(request.headers['proxy-authorization']))
    const project = await openSandbox({
      prepare: ({ env }) => void (env.http_proxy = upstream.url.replace('//', '//user:decoy@')),
    })
    const { output } = await runAnswering(project, 'curl -s http://shop.invalid/page; ! env | grep decoy', allow())
    expect([output, upstream.requests]).toEqual([`Basic ${btoa('user:decoy')}`, ['http://shop.invalid/page']])
  })

  test('headless, the answer is no and the model is told', async () => {
    const { run, thread } = await openSandbox({ host: { attended: false } })
    const { url, requests } = await serve(hello)
    expect(await run(`curl -fs ${url}`)).toMatchObject({ code: 22, notice: expect.stringMatching(/not approved/) })
    expect([requests, thread.items('approval')]).toMatchObject([[], [{ decidedBy: 'nobody' }]])
  })

  test("Node's fetch and git go through the proxy, and a client that ignores it gets nowhere", async () => {
    const project = await openSandbox()
    const { files } = project
    files.sh('git clone -q --bare . ~/served && git -C ~/served update-server-info')
    const { url, server } = await serve(({ url: name }, response) => {
      const file = `~/served${name.split('?')[0]}`
      response.writeHead(files.exists(file) ? 200 : 404).end(files.exists(file) ? files.read(file) : '')
    })
    const command = `git ls-remote ${url} main && node -e "fetch('${url}/HEAD').then((r) => r.text()).then(console.log)"`
    const { output } = await runAnswering(project, command, allow('thread'))
    expect(output).toMatch(/^\w+\trefs\/heads\/main\nref: refs\/heads\/main\n\n$/)

    const connected = once(server, 'connection').then(() => 'connected')
    const direct = project.run(`curl -s --noproxy '*' ${url}/HEAD`).then(({ code }) => code)
    expect(await Promise.race([connected, direct])).toBe(7)
  })
})
