import { expect, test } from 'vitest'
import { connectModel, openProject } from './app.ts'
import { runCli, runHere, startCli } from './cli.ts'
import { scratch } from './scratch.ts'

/** Without the sandbox, unless that is part of what a test shows. */
async function undoable(mode = 'full-access') {
  const project = await openProject({ mode })
  const apply = (action, { id }, picked = []) => project.call('undo/apply', { action, turnId: id, picked })
  const preview = (action, { id }, picked = []) => project.call('undo/preview', { action, turnId: id, picked })
  const changed = async (scope) => (await project.call('changes/list', { threadId: project.thread.id, scope })).files
  return {
    ...project,
    apply,
    preview,
    changed,
    state: () => project.files.sh('find . -path ./.git -prune -o -type f -exec sha1sum {} + | sort -k2'),
  }
}

const adding = (name) => (reply) => reply.patch(`*** Add File: ${name}\n+x`)

test("undoing a middle turn keeps later turns' changes, tells the model, and can be redone", async () => {
  const { files, thread, turn, apply, preview, state } = await undoable('auto')
  await turn(['seq 30 > list'])
  const middle = await turn([
    'sed -i s/^2$/middle/ list; rm README.md',
    (reply) => reply.patch('*** Add File: deep/added\n+x'),
  ])
  await turn(['sed -i s/^29$/last/ list'])
  const before = state()

  expect((await preview('undo', middle)).files.map(({ kind, path }) => `${kind} ${path}`)).toEqual([
    'add README.md',
    'delete deep/added',
    'update list',
  ])
  expect(state()).toBe(before)
  await apply('undo', middle)
  expect([files.read('list'), files.read('README.md'), files.exists('deep')]).toEqual([
    files.sh('seq 30 | sed s/^29$/last/'),
    'A project.\n',
    false,
  ])
  expect(thread.view.state.turns.map(({ undo }) => undo)).toEqual(['ready', 'undone', 'ready'])
  await expect(apply('undo', middle)).rejects.toThrow('undone already')
  expect((await turn([])).requests[0].text).toMatch(/undid[^]*deep\/added/)
  await apply('redo', middle)
  expect(state()).toBe(before)
})

test("threads A and B both edited and the user added a file: undoing A leaves B's edits and the file", async () => {
  const { files, model, thread, turn, newThread, apply, until } = await undoable()
  const other = await newThread()
  files.sh('seq 30 > list')
  const first = await turn([
    'sed -i s/^2$/A/ list; touch by-a',
    async (reply) => {
      model.steps.unshift(
        (inner) => inner.exec('sed -i s/^15$/B/ list; touch by-b'),
        (inner) => inner.say('Done.'),
      )
      await other.send()
      await other.ended()
      files.sh('sed -i s/^22$/user/ list; touch by-user')
      reply.exec('sed -i s/^29$/A/ list')
    },
  ])
  await until(() => thread.summary().receipt)
  expect([first.receipt.changed, first.receipt.added, other.view.state.turns[0].receipt.changed]).toEqual([
    ['by-a', 'list'],
    2,
    ['by-b', 'list'],
  ])
  await apply('undo', first)
  expect([files.read('list'), ['by-a', 'by-b', 'by-user'].filter(files.exists)]).toEqual([
    files.sh("seq 30 | sed 's/^15$/B/; s/^22$/user/'"),
    ['by-b', 'by-user'],
  ])
})

test("what changes while two threads' commands run, or under a background process, is undone only if picked", async () => {
  const { files, model, thread, turn, newThread, apply, preview, until } = await undoable('auto')
  const other = await newThread()
  const shared = await turn([
    'touch certain',
    async (reply) => {
      model.steps.unshift((inner) =>
        inner.exec('echo begun; until test -e .git/go; do sleep 0.02; done', { yield_time_ms: 60_000 }),
      )
      await other.send()
      await until(() => other.items('command_execution')[0]?.output)
      reply.exec('echo overlapping | xargs touch')
    },
    async (reply) => {
      model.steps.unshift((inner) => inner.say('Done.'))
      files.write('.git/go', '')
      await other.ended()
      reply.exec('until test -e .git/write; do sleep 0.02; done; touch background', { yield_time_ms: 0 })
    },
    async (reply) => {
      files.write('.git/write', '')
      await until(() => thread.items('command_execution').at(-1).status === 'completed')
      reply.say('Done.')
    },
  ])
  expect(shared.receipt.notes).toEqual([
    { kind: 'uncertain', text: expect.stringContaining('background, overlapping') },
  ])
  expect((await preview('undo', shared)).uncertain).toEqual(['background', 'overlapping'])
  await apply('undo', shared, ['background'])
  expect(['certain', 'overlapping', 'background'].filter(files.exists)).toEqual(['overlapping'])
})

test('a file that existed before is never deleted, a patch to an ignored one is undone, and so is a second folder', async () => {
  const { files, turn, apply, preview, call, projectId } = await undoable('auto')
  files.sh("printf '.env\\nlocal\\n' > .gitignore; echo secret > .env; echo old > local; mkdir ~/other")
  const choice = await call('folder/pick', { path: '~/other', create: false })
  await call('grant/add', { projectId, choiceId: choice.id, useRepositoryRoot: false, access: 'write' })
  const edit = await turn([
    (reply) => reply.patch('*** Update File: local\n@@\n-old\n+new'),
    'rm .gitignore; touch ~/other/made; git commit -q --allow-empty -m mine',
  ])
  expect((await preview('undo', edit)).warnings).toEqual(['Committed: mine. An undo leaves that in git.'])
  await apply('undo', edit)
  expect([
    files.read('.env'),
    files.read('local'),
    files.exists('~/other/made'),
    files.sh('git log -1 --format=%s'),
  ]).toEqual(['secret\n', 'old\n', false, 'mine\n'])
})

test('a stopped turn gets its receipt too, and can be undone', async () => {
  const { files, thread, turn, call, until, apply } = await undoable()
  const running = turn(['touch made; echo begun; sleep 600'])
  await until(() => thread.items('command_execution')[0]?.output)
  await call('turn/stop', { threadId: thread.id })
  await apply('undo', await running)
  expect([files.exists('made'), thread.view.state.turns[0].receipt.changed]).toEqual([false, ['made']])
})

test("the lists show a turn's, the thread's and the uncommitted changes, and a reverted hunk can be put back", async () => {
  const { files, thread, turn, call, changed } = await undoable()
  files.sh('seq 30 > list; git add list; git commit -qm list; touch mine')
  await turn([adding('first')])
  const scope = { kind: 'turn', turnId: (await turn(["sed -i 's/^2$/top/; s/^29$/end/' list"])).id }
  const paths = async (of) => (await changed(of)).map(({ path }) => path)
  expect([await paths(scope), await paths({ kind: 'thread' }), await paths({ kind: 'uncommitted' })]).toEqual([
    ['list'],
    ['first', 'list'],
    ['first', 'list', 'mine'],
  ])

  const edited = files.read('list')
  const revertId = await call('changes/revert', {
    threadId: thread.id,
    scope,
    fileId: (await changed(scope))[0].id,
    hunk: 0,
  })
  expect([files.read('list'), await changed(scope)]).toMatchObject([
    edited.replace('top', '2'),
    [{ added: 1, removed: 1 }],
  ])
  expect((await turn([])).requests[0].text).toMatch(/reverted[^\n]*list/)
  await call('changes/restore', { threadId: thread.id, revertId })
  expect([files.read('list'), await changed(scope)]).toMatchObject([edited, [{ added: 2 }]])
})

test('edit and retry, and a fork, go on in a copy, with or without the files, and a drafted commit message says nothing of undone turns', async () => {
  const { files, model, thread, turn, call, watchThread, apply } = await undoable()
  const add = (name, text) => turn([adding(name), (reply) => reply.say(`I made ${name}.`)], { text })
  const [first, second, last] = [await add('one', 'One.'), await add('two', 'Two.'), await add('three', 'Three.')]
  const fork = async (params) => {
    const copy = await watchThread((await call('thread/fork', params)).id)
    await copy.ended()
    return copy
  }
  const said = () => model.requests.at(-1).text.match(/\b(One|Two|Three|Instead)\.|forked/g)
  const made = () => ['one', 'two', 'three'].filter(files.exists)

  await fork({ turnId: first.id, at: 'after', rewind: null, text: 'Instead.' })
  expect([said(), made().length]).toEqual([['One.', 'forked', 'Instead.'], 3])
  const retry = await fork({ turnId: second.id, at: 'before', rewind: { picked: [] }, text: 'Instead.' })
  expect([said(), made(), retry.view.state.turns.map(({ undo }) => undo)]).toEqual([
    ['One.', 'Instead.'],
    ['one'],
    ['inherited', 'none'],
  ])
  expect(model.requests.at(-1).body.input.slice(0, first.requests[1].body.input.length)).toEqual(
    first.requests[1].body.input,
  )

  expect(thread.items('user_message')).toHaveLength(3)
  await apply('redo', second)
  expect([made().length, thread.view.state.turns.map(({ undo }) => undo)]).toEqual([3, ['ready', 'ready', 'ready']])

  const draft = async () => (await call('commit/draft', { threadId: thread.id })).message
  expect(await draft()).toBe('One\n\nI made three.')
  for (const undone of [first, last]) await apply('undo', undone)
  expect(await draft()).toBe('Two\n\nI made two.')
  await call('thread/update', { threadId: thread.id, title: 'My own title' })
  expect(await draft()).toBe('My own title\n\nI made two.')
})

test('the command line undoes and redoes any turn, exits with 1 on a conflict, and leaves the repository alone', async () => {
  const { files, turn, close } = await undoable()
  const repository = () => files.sh('find .git -type f -exec sha1sum {} + | sort')
  const before = repository()
  for (const step of ['echo x > one', adding('two')]) await turn([step])
  await close()
  const made = () => ['one', 'two'].filter(files.exists)
  expect([await runHere(files, ['undo', '--last', '--turn', '1', '--dry-run']), made()]).toMatchObject([
    { code: 0, stdout: 'delete one\n' },
    ['one', 'two'],
  ])
  await runHere(files, ['undo', '--last', '--turn', '1'])
  expect(made()).toEqual(['two'])
  await runHere(files, ['redo', '--last'])
  files.write('two', 'mine\n')
  expect([await runHere(files, ['undo', '--last']), made()]).toMatchObject([
    { code: 1, stderr: expect.stringContaining('two') },
    ['one', 'two'],
  ])
  expect(repository()).toBe(before)
})

test('after a crash, what finished calls did is undone, and what the cut-off one did only with --all', async () => {
  const files = scratch()
  const model = await connectModel(files)
  model.steps.push(
    (reply) => reply.exec('touch finished'),
    (reply) => reply.exec('touch cut-off; sleep 600'),
  )
  const run = startCli(files, ['exec', 'Go.'])
  await expect.poll(() => files.exists('cut-off'), { timeout: 30_000 }).toBe(true)
  run.child.kill('SIGKILL')
  await run.done
  expect((await runHere(files, ['undo', '--last'])).stderr).toContain('cut-off')
  expect(['finished', 'cut-off'].filter(files.exists)).toEqual(['cut-off'])
  await runHere(files, ['redo', '--last'])
  await runHere(files, ['undo', '--last', '--all'])
  expect(['finished', 'cut-off'].filter(files.exists)).toEqual([])
})

test('what the user edits while a check runs is not undone with the turn', async () => {
  const { files, thread, turn, apply, until } = await undoable()
  files.write('Makefile', 'test:\n\t@echo begun; until test -e .git/go; do sleep 0.02; done\n')
  const running = turn(['touch made', 'make test'])
  await until(() => thread.items('command_execution')[1]?.output)
  files.sh('echo mine > README.md; touch .git/go')
  await apply('undo', await running)
  expect([files.exists('made'), files.read('README.md')]).toEqual([false, 'mine\n'])
})

test("a grant of the project's parent counts no edit twice, and a revoked folder is not written", async () => {
  const { app, files, turn, apply, call, projectId, until } = await undoable('auto')
  const choice = await call('folder/pick', { path: '~/code', create: false })
  await call('grant/add', { projectId, choiceId: choice.id, useRepositoryRoot: false, access: 'write' })
  const edit = await turn(['touch new ../beside'])
  expect(edit.receipt.changed).toEqual([files.at('../beside'), 'new'])
  await apply('undo', edit)
  await call('grant/revoke', { grantId: (await until(() => app.state.permissions.grants[1])).id })
  await expect(apply('redo', edit)).rejects.toThrow('not granted')
  expect(['new', '../beside'].filter(files.exists)).toEqual([])
})

test("undo leaves what another process's thread patched meanwhile", async () => {
  const { files, model, thread, turn, apply, until } = await undoable()
  const running = turn(['echo begun; until test -e .git/go; do sleep 0.02; done; touch mine'])
  await until(() => thread.items('command_execution')[0]?.output)
  model.steps.push((reply) => reply.patch('*** Add File: theirs\n+x'))
  await runCli(files, ['exec', 'Go.'])
  files.write('.git/go', '')
  await apply('undo', await running)
  expect(['mine', 'theirs'].filter(files.exists)).toEqual(['theirs'])
})

test('an ignored file that the turn moved into view and edited goes back', async () => {
  const { files, turn, apply } = await undoable()
  files.sh('echo .env > .gitignore; echo secret > .env')
  await apply('undo', await turn(['mv .env settings; sed -i s/^/my-/ settings; rm README.md']))
  expect([files.exists('settings'), files.read('.env')]).toEqual([false, 'secret\n'])
})
