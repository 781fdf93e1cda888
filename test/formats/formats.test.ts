import { copyFileSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { migrations } from '../../src/main/store/migrations.ts'
import { allow, connectModel, startApp } from '../app.ts'
import { openParallel } from '../parallel.ts'
import { scratch } from '../scratch.ts'
import { keep, moveHome, ROOT, shownBy } from './keep.ts'

// After adding a migration, run this file once with WARRANT_KEEP_FORMAT=1, and commit the two new files.
test.runIf(process.env['WARRANT_KEEP_FORMAT'])('a database of the present format is kept', async () => {
  const { thread, script, inWorktree, land, call, close, files, projectId } = await openParallel()
  await call('project/setChecks', { projectId, checks: { commands: ['test -e README.md'], commit: false } })
  await call('project/setWorktreeSetup', { projectId, setup: { copy: ['.env'], command: 'true' } })
  await call('rule/add', { projectId, effect: 'deny', prefix: 'git push' })
  const apart = await inWorktree('Work apart', ['echo apart > apart.txt'])
  await land(apart, 'squash')
  script(
    'Greet the walrus',
    (reply) => reply.patch('*** Add File: hello.txt\n+Hello'),
    (reply) => reply.call('read_file', { path: 'hello.txt' }),
    (reply) => reply.call('remember', { text: 'Be polite.', scope: 'project' }),
    (reply) => reply.call('ask_user', { question: 'Go on?', choices: ['Yes'] }),
    (reply) => reply.call('spawn_agent', { task: 'Look around' }),
  )
  const { id } = await call('attachment/add', { threadId: thread.id, name: 'log.txt', data: btoa('A log.') })
  await call('turn/start', { threadId: thread.id, text: 'Greet the walrus', attachments: [id] })
  await thread.answer(allow())
  await thread.answer({ ...allow(), answer: 'Yes' })
  expect((await thread.ended()).status).toBe('completed')
  await call('project/setChecks', { projectId, checks: { commands: [], optional: ['false'], commit: false } })
  await call('checks/run', { threadId: thread.id, what: 'again' })
  await call('checks/markKnown', { turnId: (await thread.ended()).id, testId: null })
  await call('thread/update', { threadId: thread.id, pinned: true })
  await call('draft/save', { key: `draft:${thread.id}`, text: 'Half a' })
  await close()
  await keep(files)
})

test.each(migrations.map((_sql, index) => index + 1))(
  'a database of format %i shows all that it showed, can be searched, and its threads go on',
  async (format) => {
    const files = scratch()
    const model = await connectModel(files)
    const fixture = path.join(import.meta.dirname, String(format))
    copyFileSync(`${fixture}.db`, files.at('~/.warrant/warrant.db'))
    const started = await startApp(files)
    const shown = JSON.parse(readFileSync(`${fixture}.json`, 'utf8'))
    // The turns keep their receipts, but those from before format 3 are no proof of a thread's files.
    for (const thread of format < 3 ? shown.threads : []) {
      const { verdict, added, removed } = thread.receipt
      thread.receipt = { verdict: verdict === 'unchanged' ? verdict : 'unverified', added, removed }
    }
    expect(await shownBy(started)).toMatchObject(shown)

    const { call, watchThread } = started
    const { thread } = (await call('history/search', { query: 'walrus' })).find(({ item }) => item)
    const { id: choiceId } = await call('folder/pick', { path: files.project, create: false })
    await call('project/relink', { projectId: thread.projectId, choiceId })
    const resumed = await watchThread(thread.id)
    await resumed.send('And again.')
    expect((await resumed.ended()).status).toBe('completed')
    expect(model.requests[0].text).toMatch(/Greet the walrus[^]*add hello\.txt[^]*And again\./)
  },
)

// The last version of format 2 wrote this home: a turn in the folder, then two worktrees beside its uncommitted work.
test('in a home with linked worktrees, old turns undo and redo, an archived thread comes back, and the work comes home', async () => {
  const files = scratch()
  files.sh(`rm -rf .git; tar -xzf '${import.meta.dirname}/2-home.tgz' -C ${files.root}`)
  moveHome(files.root, ROOT, files.root)
  await connectModel(files)
  const { app, call, watchThread } = await startApp(files)
  const [{ id: threadId }] = await call('thread/listArchived', { projectId: app.state.projects[0].id, after: null })
  files.sh('git branch -qD warrant/archived')
  await call('thread/unarchive', { threadId })

  const threads = { Folder: [], Live: ['one', 'two'], Archived: ['three'] }
  for (const [title, own] of Object.entries(threads)) {
    const thread = await watchThread(app.state.threads.find((each) => each.title === title).id)
    const look = () => files.sh(`cd ${thread.summary().cwd}; ls; cat README.md`).trim().split('\n')
    const turnId = (await thread.ended()).id
    await call('undo/apply', { action: 'undo', turnId, picked: [] })
    expect(look()).toEqual(
      title === 'Folder' ? ['README.md', 'A project.'] : ['README.md', 'draft', 'A project.', 'more'],
    )
    await call('undo/apply', { action: 'redo', turnId, picked: [] })
    expect(look()).toEqual(['README.md', 'draft', ...own, 'A project.', 'more'])
    if (title === 'Folder') continue
    expect(files.read(`${thread.summary().cwd}/.env`)).toBe(`A=${title.toLowerCase()}\n`)
    await call('landing/start', { threadId: thread.id, method: 'squash', message: title })
    await thread.ended()
  }
  expect(files.sh('git status -s; git ls-files; git worktree list | wc -l | xargs')).toBe(
    ' M README.md\n?? draft\n.gitignore\nREADME.md\none\nthree\ntwo\n1\n',
  )
})
