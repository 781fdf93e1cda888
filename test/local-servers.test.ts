import { describe, expect, onTestFinished, test } from 'vitest'
import { startServer } from '../src/main/cli/server.ts'
import { complaintsIn, hintsOf } from '../src/main/sandbox/network/port-hints.ts'
import { allow, deny, startApp } from './app.ts'
import { openCommands } from './commands.ts'
import { onLinux, openSandbox, serve } from './sandbox.test.fixture.ts'
import { scratch } from './scratch.ts'

const users = () => serve((_request, response) => response.end('users\n'), '127.0.0.1')

test('a command that starts a server is told from a client, and a database from a site', async () => {
  const files = scratch()
  files.write('app.js', 'server.listen(process.env.PORT)')
  files.write('.env', 'PORT=3000\nSITE=http://localhost:3001\nDATABASE_URL=postgres://a:b@localhost:5544/shop\n')
  const hints = (text) => hintsOf(text, files.project, { PGPORT: '5545' })
  for (const text of ['npm run dev', 'cd web && PORT=1 pnpm start', 'python3 -m http.server', 'node app.js', './x &'])
    expect((await hints(text)).serves, text).toBe(true)
  for (const text of ['npm test', 'cat app.js', 'psql -d dev', 'curl localhost:81/start & wait', 'a && b 2>/dev/null'])
    expect((await hints(text)).serves, text).toBe(false)
  files.write('package.json', '{ "scripts": { "web": "node web.js" } }')
  files.write('web.js', 'connect({ port: 5546 }); app.listen(process.env.PORT ?? 3002)')
  expect(await hints('npm run web')).toMatchObject({ serves: true, named: [5546, 3002], listens: [3002] })
  const { services } = await hints('redis-server')
  expect([3000, 3001, 5432, 5544, 5545, 6379].filter((port) => services.includes(port))).toEqual([5432, 5544, 5545])
})

test.each([
  ['connection to server at "localhost" (127.0.0.1), port 5544 failed: Connection refused', 'refused'],
  ['curl: (7) Failed to connect to localhost port 5544 after 0 ms', 'refused'],
  ['dial tcp [::1]:5544: connect: connection refused', 'refused'],
  ['Error: listen EADDRINUSE: address already in use :::5544', 'taken'],
  ['Port 5544 is in use, trying another one...', 'taken'],
])('the port is read from: %s', (line, kind) => {
  expect(complaintsIn(`before\n${line}\n`)).toMatchObject([{ kind, ports: [5544] }])
})

describe.runIf(onLinux)("the user's own servers", () => {
  test('a client that knows no proxy waits for the answer, and is cut off when that is revoked', async () => {
    const { thread, run, until, call, app } = await openSandbox()
    const { port, requests } = await serve((_request, response) => response.write('flowing\n'), '127.0.0.1')
    const running = run(`curl -sN --noproxy '*' localhost:${port}; echo "cut $?"; curl -s 127.0.0.1:${port}`)
    await thread.question()
    expect(requests).toEqual([])
    expect(await thread.answer(allow('always'))).toMatchObject({ host: 'localhost', port, reach: 'loopback' })
    await until(() => thread.items('command_execution')[0]?.output.includes('flowing'))
    await call('host/revoke', { hostId: (await until(() => app.state.permissions.hosts[0])).id })
    await thread.answer(deny())
    const { output, notice } = await running
    expect([output, notice, requests]).toEqual(['flowing\ncut 18\n', expect.stringContaining('not approved'), ['/']])
  })

  test("a port goes to the user's server for a client, and to the thread for a server of its own", async () => {
    const { files, finish, run, leaveRunning } = openCommands({ allowsHosts: true })
    const { port } = await users()
    files.write('port', String(port))
    const client = 'curl -sS localhost:$(<port)'
    const inPieces = `${client} 2>&1 | { read -rN 47 start; printf %s "$start"; sleep 0.05; cat; false; }`
    expect((await finish(inPieces)).obstacle.explanation).toContain(`server on port ${port}. Run the command again`)
    expect(await run(client)).toBe('users\n')

    const server = `socat -d -d TCP4-LISTEN:$(<port),fork,reuseaddr 'SYSTEM:echo own' 2>&1 | sed -u 's/listening/ready/'`
    expect((await finish(`set -o pipefail; ${server}`)).obstacle.explanation).toContain("it is this thread's")
    await leaveRunning(server)
    expect(await run(`cat < /dev/tcp/127.0.0.1/${port}`)).toBe('own\n')
  })

  test('the port of a running `warrant serve` is not reached, directly or through the proxy, whatever is allowed', async () => {
    const { files, finish } = openCommands({ allowsHosts: true })
    files.write('site/index.html', 'PAGE')
    const server = await startServer((await startApp(files)).engine, files.at('site'), 0)
    onTestFinished(() => server.close())
    const { origin } = new URL(server.url)
    expect(await (await fetch(origin)).text()).toBe('PAGE')
    const { output, obstacle } = await finish(`curl -sS ${origin} || curl -fs --noproxy '' ${origin}`)
    expect(obstacle.explanation).toContain("Warrant's own")
    expect(output).not.toContain('PAGE')
  })
})
