import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { WebSocket } from 'ws'
import { connectModel, openProject, startApp } from './app.ts'
import { BIN } from './cli.ts'
import { scratch } from './scratch.ts'

/** `warrant serve` with these folders on real file systems of 4 MB, which the test reaches through /proc. */
async function serveOnSmallDisk(files, folders = [files.env.WARRANT_HOME]) {
  const warrantHome = files.env.WARRANT_HOME
  const config = fs.openSync(`${warrantHome}/config.toml`, 'r')
  const disks = folders.flatMap((folder) => ['--size', String(4 << 20), '--tmpfs', folder])
  const settings = folders.includes(warrantHome) ? ['--file', '3', `${warrantHome}/config.toml`] : []
  const mounts = ['--dev-bind', '/', '/', ...disks, ...settings]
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
  const root = `/proc/${Number.parseInt(printed)}/root`
  const choice = await call('folder/pick', { path: files.project, create: false })
  const project = { choiceId: choice.id, useRepositoryRoot: false, mode: 'full-access' }
  const { id: threadId } = await call('project/open', project)
  await call('subscription/open', { subscription: 's', topic: { kind: 'thread', threadId } })
  return { call, ended, find, threadId, root, ballast: `${root}${warrantHome}/ballast` }
}

function roomBeside(file) {
  const { bavail, bsize } = fs.statfsSync(path.dirname(file))
  return bavail * bsize
}

test('a full disk fails the turn with a clear message, and once there is room the thread goes on whole', async () => {
  const files = scratch()
  const model = await connectModel(files)
  const { call, ended, ballast, threadId } = await serveOnSmallDisk(files)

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

test('a landing that fills the disk, in git or in the files, leaves nothing behind and can be tried again', async () => {
  const files = scratch()
  const model = await connectModel(files)
  const folders = ['data', '.git/objects/pack'].map(files.at)
  files.sh('mkdir data; git config fetch.unpackLimit 1')
  const { call, find, root, threadId } = await serveOnSmallDisk(files, folders)
  const seen = new Set()
  async function run(method, params) {
    await call(method, { threadId, ...params })
    const { turn } = (await find(({ frame }) => frame?.event.turn?.receipt && !seen.has(frame.event.turn.id))).frame
      .event
    seen.add(turn.id)
    return turn.error
  }
  model.steps.push((reply) =>
    reply.exec('echo new > README.md; mkdir data; head -c 4200K /dev/urandom > data/big', { yield_time_ms: 60_000 }),
  )
  await run('turn/start', { text: 'Go.', worktree: { kind: 'files' } })

  for (const method of ['squash', 'apply']) {
    expect(await run('landing/start', { method, message: 'Land' })).toMatch(/(is full|no space).* Nothing was changed/)
    expect(folders.flatMap((folder) => fs.readdirSync(root + folder))).toEqual([])
    expect(files.sh('git status -s; git log --format=%s; find .git -name "*.lock"')).toBe('first\n')
  }
  files.sh('truncate -s 1K ~/.warrant/worktrees/*/project/data/big')
  expect([await run('landing/start', { method: 'squash', message: 'Land' }), files.read('README.md')]).toEqual([
    null,
    'new\n',
  ])
})

test('a snapshot that fills the disk gives the room back and is told of, and a patch without a closing one can still be undone', async () => {
  const files = scratch()
  const model = await connectModel(files)
  files.write('noise', randomBytes(1_500_000))
  const { call, ended, ballast, threadId } = await serveOnSmallDisk(files)
  fs.writeFileSync(ballast, Buffer.alloc(roomBeside(ballast) - 1_400_000))
  model.steps.push((reply) => reply.exec('touch made'))
  await call('turn/start', { threadId, text: 'Go.' })
  const first = await ended()
  expect(first.status).toBe('completed')
  expect(first.receipt.notes.at(-1).text).toMatch(/^No snapshot.*space/)
  expect(roomBeside(ballast)).toBeGreaterThan(500_000)

  const noise = `first\n${randomBytes(300_000).toString('base64')}\n`
  files.write('noise', noise)
  fs.rmSync(ballast)
  model.steps.push(
    (reply) => reply.exec('touch begun'),
    (reply) => {
      // Room for the journal's two copies, but not for a third.
      fs.writeFileSync(ballast, Buffer.alloc(roomBeside(ballast) - 2 * noise.length - 280_000))
      reply.patch('*** Update File: noise\n@@\n-first\n+second')
    },
  )
  await call('turn/start', { threadId, text: 'Go.' })
  const { id: turnId, receipt } = await ended()
  expect(receipt.notes).toContainEqual({ kind: 'snapshot', text: expect.stringContaining('space') })
  fs.rmSync(ballast)
  await call('undo/apply', { action: 'undo', turnId, picked: ['noise'] })
  expect(files.read('noise') === noise).toBe(true)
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
