import { once } from 'node:events'
import { connect } from 'node:net'
import { networkInterfaces } from 'node:os'
import { buffer } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { onLinux, openSandbox, serve } from './sandbox.test.fixture.ts'

const hasIPv6 = Object.values(networkInterfaces()).some((all) => all?.some(({ address }) => address === '::1'))
const server = (text, port, host = '127.0.0.1') =>
  `node -e "http.createServer((q, r) => q.method === 'POST' ? q.pipe(r) : r.end('${text}')).listen(${port}, '${host}', () => console.log('ready'))"`

const listening = ({ until }, thread) => until(() => thread.view.state.terminals.find(({ ports }) => ports.length > 0))

async function expose(project, thread = project.thread) {
  const { id, ports } = await listening(project, thread)
  return project.call('port/expose', { terminalId: id, port: ports[0] })
}

const textAt = async (url) => (await fetch(url)).text()

describe.runIf(onLinux)('dev servers', () => {
  test('a port is listed and served to the browser after its turn, until the user stops the process', async () => {
    const project = await openSandbox()
    const { thread, call, until, files } = project
    await project.leaveRunning(server('shop', 0))
    const url = await expose(project)
    expect([await textAt(url), await expose(project)]).toEqual(['shop', url])

    const body = Buffer.alloc(4 << 20, 'large')
    expect(body.equals(await (await fetch(url, { method: 'POST', body })).bytes())).toBe(true)
    // Such a reply has no length, and ends only when the server's closing is passed on.
    const socket = connect(Number(new URL(url).port), '127.0.0.1')
    socket.write('GET / HTTP/1.0\r\n\r\n')
    expect(String(await buffer(socket))).toMatch(/shop$/)

    const { id } = await listening(project, thread)
    await expect(call('port/expose', { terminalId: id, port: 1 })).rejects.toThrow('not listening on port 1')
    await call('terminal/close', { terminalId: id })
    await until(() => thread.view.state.terminals.length === 0)
    expect(files.processes()).toEqual([])
    const [error] = await once(connect(Number(new URL(url).port), '127.0.0.1'), 'error')
    expect(error.code).toBe('ECONNREFUSED')
  })

  test('a server left in the background, in its own session, with its output redirected and on ::1 where there is one, is listed and stopped too', async () => {
    const project = await openSandbox()
    await project.run(`setsid nohup ${server('behind', 0, hasIPv6 ? '::1' : '127.0.0.1')} > /dev/null 2>&1 &`)
    expect(await textAt(await expose(project))).toBe('behind')
    await project.call('terminal/close', { terminalId: (await listening(project, project.thread)).id })
    expect(project.files.processes()).toEqual([])
  })

  test("two threads can use one port, even one that is taken on the user's machine", async () => {
    const project = await openSandbox()
    const host = await serve((_request, response) => response.end('host'), '127.0.0.1')
    const other = await project.newThread()
    await project.leaveRunning(server('first', host.port))
    await project.leaveRunning(server('second', host.port), other)
    const urls = [host.url, await expose(project), await expose(project, other)]
    expect(await Promise.all(urls.map(textAt))).toEqual(['host', 'first', 'second'])
  })

  test('a server outside the sandbox is listed, and reached at its own port', async () => {
    const project = await openSandbox({ mode: 'full-access' })
    await project.leaveRunning(server('outside', 0))
    expect(await textAt(await expose(project))).toBe('outside')
  })
})
