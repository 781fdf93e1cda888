import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { WebSocket } from 'ws'
import { connectModel, openProject, startApp } from './app.ts'
import { BIN } from './cli.ts'
import { scratch } from './scratch.ts'

/** `warrant serve` with its data on a real file system of 4 MB, which the test reaches through /proc. */
async function serveOnSmallDisk(files) {
  const home = files.env.WARRANT_HOME
  const config = fs.openSync(`${home}/config.toml`, 'r')
  const mounts = [
    '--dev-bind',
    '/',
    '/',
    '--size',
    String(4 << 20),
    '--tmpfs',
    home,
    '--file',
    '3',
    `${home}/config.toml`,
  ]
  const script = ['sh', '-c', 'echo $$; exec "$@"', 'sh', process.execPath, BIN, 'serve']
  const child = spawn('bwrap', ['--die-with-parent', ...mounts, ...script], {
    env: files.env,
    stdio: ['ignore', 'pipe', 'ignore', config],
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  let printed = ''
  while (!/token=\S+\n/.test(printed)) printed += (await once(child.stdout, 'data'))[0]
  const { origin, host, hash } = new URL(/http\S+/.exec(printed)[0])
  const socket = new WebSocket(`ws://${host}/socket?${hash.slice(1)}`, { origin })
  await once(socket, 'open')

  const messages = []
  socket.on('message', (data) => messages.push(JSON.parse(data)))
  async function find(matches) {
    while (!messages.some(matches)) await once(socket, 'message')
    return messages.splice(messages.findIndex(matches), 1)[0]
  }
  async function call(method, params) {
    socket.send(JSON.stringify({ id: 1, method, params }))
    const { reply } = await find(({ id }) => id === 1)
    return reply.ok ? reply.value : Promise.reject(new Error(reply.error))
  }
  const ended = async () => (await find(({ frame }) => frame?.event.turn?.endedAt)).frame.event.turn
  return { call, ended, ballast: `/proc/${Number.parseInt(printed)}/root${home}/ballast` }
}

test('a full disk fails the turn with a clear message, and once there is room the thread goes on whole', async () => {
  const files = scratch()
  const model = await connectModel(files)
  const { call, ended, ballast } = await serveOnSmallDisk(files)
  const choice = await call('folder/pick', { path: files.project, create: false })
  const { id: threadId } = await call('project/open', {
    choiceId: choice.id,
    useRepositoryRoot: false,
    mode: 'full-access',
  })
  await call('subscription/open', { subscription: 's', topic: { kind: 'thread', threadId } })

  model.steps.push(
    (reply) => reply.exec('echo once >> count; until test -e full; do sleep 0.02; done', { yield_time_ms: 60_000 }),
    (reply) => reply.exec('touch unrecorded'),
  )
  await call('turn/start', { threadId, text: 'Keep me.' })
  await expect.poll(() => files.exists('count'), { timeout: 30_000 }).toBe(true)
  expect(() => fs.writeFileSync(ballast, Buffer.alloc(8 << 20))).toThrow('ENOSPC')
  files.write('full', '')
  expect(await ended()).toMatchObject({ status: 'failed', error: expect.stringMatching(/disk .* is full/) })
  await expect(call('turn/start', { threadId, text: 'Refused.' })).rejects.toThrow(/disk .* is full/)
  expect((await call('thread/items', { threadId, before: 1000 })).items[0].body.text).toBe('Keep me.')

  fs.rmSync(ballast)
  model.steps.length = 0
  await call('turn/continue', { threadId })
  expect([(await ended()).status, (await ended()).status]).toEqual(['failed', 'completed'])
  expect([files.read('count'), files.exists('unrecorded')]).toEqual(['once\n', false])
  expect(model.requests.at(-1)).toMatchObject({
    prompt: 'Keep me.',
    outputs: [expect.stringContaining('outcome unknown')],
  })
})

test('a damaged database is named as such, and left as it is', async () => {
  const { files, turn, close } = await openProject()
  await turn([])
  await close()
  const file = files.at('~/.warrant/warrant.db')
  const damaged = fs.readFileSync(file).fill(0x55, 16_384)
  fs.writeFileSync(file, damaged)
  await expect(startApp(files)).rejects.toThrow(/warrant\.db is damaged/)
  expect(fs.readFileSync(file).equals(damaged)).toBe(true)
})
