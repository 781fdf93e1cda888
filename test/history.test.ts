import { execFileSync } from 'node:child_process'
import { readdirSync, renameSync } from 'node:fs'
import { expect, test } from 'vitest'
import { limits } from '../src/shared/limits.ts'
import { openProject, startApp } from './app.ts'
import { openParallel } from './parallel.ts'

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='

test('among pages of threads the oldest is still listed, and found by its content in any case and script', async () => {
  const { turn, thread, call, projectId, files } = await openProject()
  await turn(['echo "Größe: $((6*7))%_done"', (reply) => reply.say('設定ファイルを直しました。 "Quoted" OR [not]*')], {
    text: 'Fix the zebra',
  })
  await call('thread/update', { threadId: thread.id, unread: false })
  for (let count = 0; count < 2 * limits.threadsPerPage; count++) await call('thread/create', { projectId })

  let page = (await startApp(files)).app.state.threads
  while (page.length === limits.threadsPerPage) page = await call('thread/list', { after: page.at(-1).id })
  expect(page.at(-1).id).toBe(thread.id)

  const matches = async (query) => (await call('history/search', { query })).map(({ excerpt }) => excerpt.match)
  expect(await matches('ZEBRA')).toEqual(['zebra', 'zebra'])
  expect(await matches('GRÖßE 42%_')).toEqual(['Größe'])
  expect(await matches('ファイル')).toEqual(['ファイル'])
  expect(await matches('"quoted" or [not]*')).toEqual(['"Quoted" OR [not]*'])
  expect([await matches('quoted zz'), await matches('zeb*a')]).toEqual([[], []])

  const [, command, answer] = thread.view.state.items.map(({ position }) => position)
  const find = (query) => call('thread/find', { threadId: thread.id, query })
  expect([await find('grÖße'), await find('設定'), await find(']*'), await find('?')]).toEqual([
    [command],
    [answer],
    [answer],
    [],
  ])
})

test('a thread that says a word thousands of times does not hide the others from a search', async () => {
  const { turn, thread, call, projectId, engine } = await openProject()
  const { id: turnId } = await turn([], { text: 'One okapi' })
  const { id: threadId } = await call('thread/create', { projectId })
  engine.store.transaction(() => {
    for (let count = 0; count < 2500; count++)
      engine.timeline.add({ threadId, turnId }, { type: 'agent_message', text: 'okapi' })
  })
  const hits = (await call('history/search', { query: 'okapi' })).filter(({ item }) => item)
  expect(hits.map((hit) => hit.thread.id)).toEqual([threadId, threadId, threadId, thread.id])
})

test('a renamed thread keeps its name, and a deleted one leaves no row, file or search hit', async () => {
  const { turn, thread, call, files, app, engine } = await openProject()
  await call('thread/update', { threadId: thread.id, title: 'My name', pinned: true })
  await turn(['echo walrus > made', (reply) => reply.call('remember', { text: 'A note.' })])
  expect(thread.summary()).toMatchObject({ title: 'My name', pinned: true, unread: true })

  await call('thread/delete', { threadId: thread.id })
  expect([
    app.state.threads,
    await call('history/search', { query: 'walrus' }),
    engine.store.edits.idleOwners(),
  ]).toEqual([[], [], []])
  expect([readdirSync(files.at('~/.warrant/threads')), files.read('made')]).toEqual([[], 'walrus\n'])
})

test('a moved folder is offered a relink, after which its threads, undo and worktrees work there', async () => {
  const { thread, script, inWorktree, land, call, files, app, projectId } = await openParallel()
  const apart = await inWorktree('Apart', ['echo apart > apart.txt'])
  script('Here', 'echo changed > README.md')
  await thread.send('Here')
  const first = await thread.ended()
  const at = (method) => async (path) =>
    call(method, { projectId, choiceId: (await call('folder/pick', { path: files.at(path), create: false })).id })
  const [warning, relink] = [at('project/previewRelink'), at('project/relink')]

  renameSync(files.project, files.at('../moved'))
  await expect(thread.send()).rejects.toThrow('relink')
  expect(app.state.missing).toEqual([projectId])
  await expect(warning('..')).rejects.toThrow('lacks the commits that the worktree of warrant/apart builds on')
  expect(await warning('../moved')).toBeNull()
  await relink('../moved')
  expect(app.state).toMatchObject({
    missing: [],
    projects: [{ name: 'moved' }],
    permissions: { grants: [{ path: files.at('../moved') }] },
  })

  expect(execFileSync('git', ['show', 'HEAD:README.md'], { cwd: apart.summary().cwd, encoding: 'utf8' })).toBe(
    'A project.\n',
  )
  await call('undo/apply', { action: 'undo', turnId: first.id, picked: [] })
  expect((await land(apart, 'squash')).error).toBeNull()
  script('Again', 'cat README.md apart.txt')
  await thread.send('Again')
  await thread.ended()
  expect(thread.items('command_execution').at(-1).output).toBe('A project.\napart\n')
})

test('a project that was opened at the new place joins the relinked one, with all that was allowed there', async () => {
  const { turn, call, files, engine, projectId, openFolder } = await openProject()
  await turn(['touch made'])
  renameSync(files.project, files.at('../moved'))
  const twin = await openFolder(files.at('../moved'))
  await turn([], { on: twin })
  const holder = { projectId: twin.summary().projectId, path: 'data' }
  for (const threadId of [null, twin.id]) engine.store.unprotected.save({ id: `${threadId}`, threadId, ...holder })

  const choice = { projectId, choiceId: (await call('folder/pick', { path: files.at('../moved'), create: false })).id }
  expect(await call('project/previewRelink', choice)).toMatch('will join this one')
  await call('project/relink', choice)
  await call('thread/delete', { threadId: twin.id })
  expect(engine.store.unprotected.all()).toMatchObject([{ projectId, threadId: null }])
})

test('a relink to an unrelated folder warns, can be done again, and leaves other projects as they are', async () => {
  const { turn, call, files, app, projectId, openFolder } = await openProject()
  const { id: turnId } = await turn(['echo changed > README.md'])
  files.write('../code/other/notes.txt', 'Other.')
  const other = await openFolder(files.at('../code/other'))
  await turn([], { on: other })
  const at = (method) => async (path) =>
    call(method, { projectId, choiceId: (await call('folder/pick', { path: files.at(path), create: false })).id })
  const [warning, relink] = [at('project/previewRelink'), at('project/relink')]
  renameSync(files.project, files.at('../moved'))

  await expect(relink('../code/other')).rejects.toThrow('is another project')
  expect(await warning('../code')).toMatch('lacks most of the files')
  await relink('../code')
  await relink('../moved')
  expect([other.summary().cwd, app.state.permissions.grants.map(({ path }) => path).toSorted()]).toEqual([
    files.at('../code/other'),
    [files.at('../code/other'), files.at('../moved')],
  ])
  await call('undo/apply', { action: 'undo', turnId, picked: [] })
  expect(files.read('../moved/README.md')).toBe('A project.\n')
})

test('an attached image reaches the model, and any other file can be read but not changed by its commands', async () => {
  const { thread, call, model } = await openProject()
  const threadId = thread.id
  const image = await call('attachment/add', { threadId, name: 'shot.txt', data: PNG })
  const log = await call('attachment/add', { threadId, name: '../a log.png', data: btoa('line one') })
  expect([image.mime, log]).toMatchObject(['image/png', { name: '.._a log.png', mime: null, bytes: 8 }])
  const pathIn = ({ prompt }) => prompt.match(/".*a log.png"/)[0]
  model.steps.push((reply, request) => reply.exec(`cat ${pathIn(request)}; rm ${pathIn(request)}`))
  await call('turn/start', { threadId, text: '', attachments: [image.id, log.id] })
  await thread.ended()

  expect(JSON.stringify(model.requests[0].body)).toContain(PNG)
  expect(model.requests[1].outputs[0]).toMatch(/line one.*Read-only/)
  await call('attachment/remove', { threadId, id: log.id })
  expect([await call('attachment/read', { threadId, id: log.id }), thread.summary().title]).toEqual([
    'line one',
    'shot.txt',
  ])
  const data = Buffer.alloc(limits.attachment + 1).toString('base64')
  await expect(call('attachment/add', { threadId, name: 'big', data })).rejects.toThrow('larger than 20 MB')
})
