import { randomBytes } from 'node:crypto'
import { appendFileSync } from 'node:fs'
import Database from 'better-sqlite3'
import { expect, onTestFinished, test } from 'vitest'
import { allow, deny, openProject } from './app.ts'
import { runCli } from './cli.ts'

/** A cap of 64 MB leaves 16 MB for ignored and large files, so `data/vast` cannot be kept. */
const WITH_VAST = {
  config: 'storage_limit_mb = 64',
  prepare: ({ sh }) => sh('echo data > .gitignore; mkdir data; echo a > data/small; truncate -s 17M data/vast'),
}

async function reversible(options?) {
  const project = await openProject(options)
  const send = (method) => (action, turn, choice?) =>
    project.call(method, { action, turnId: turn.id, picked: [], ...choice })
  return { ...project, apply: send('undo/apply'), preview: send('undo/preview') }
}

const notesOf = ({ receipt }) => receipt.notes.map(({ text }) => text)

test('the receipt names lost keys, a database, a branch and a stash, and an undo brings them all back', async () => {
  const { files, turn, apply } = await reversible()
  files.sh(`printf '.env\\n*.sqlite\\n' > .gitignore; echo KEY= > .env.example; git add .; git commit -qm more
    echo KEY=mine > .env; echo rows > dev.sqlite; git branch topic; echo s >> README.md; git stash -q
    echo 'git branch -D topic; git stash drop' > tidy.sh`)
  const state = () => files.sh('cat .env dev.sqlite 2>&1; git branch; git stash list --format=%H')
  const before = state()
  const harm = await turn(['cp .env.example .env', 'rm dev.sqlite', 'sh tidy.sh'])
  const after = state()
  expect(harm.receipt.changed).toEqual(['.env', 'dev.sqlite'])
  expect(notesOf(harm)).toEqual([expect.stringMatching(/[Dd]eleted.*topic/), expect.stringContaining('stash')])

  await apply('undo', harm)
  expect(state()).toBe(before)
  expect((await turn([])).requests[0].text).toMatch(/undid this in git[^\n]*topic/)
  await apply('redo', harm)
  expect(state()).toBe(after)
})

test('a file too large to keep is read-only, and a command that names it asks once for the turn', async () => {
  const { files, thread, turn } = await reversible(WITH_VAST)
  files.write('clean.sh', ': > data/vast; rm -f data/vast; mv data gone')
  const size = () => files.sh('stat -c %s data/vast')
  const scripted = await turn(['echo b > data/small', 'sh clean.sh'])
  expect([size(), scripted.outputs[1]]).toEqual([`${17 << 20}\n`, expect.stringContaining('request_access')])

  const refused = turn(['rm -r data'])
  expect(await thread.answer(deny())).toMatchObject({ kind: 'irreversible', paths: [{ path: files.at('data/vast') }] })
  expect([(await refused).outputs[0], files.read('data/small')]).toEqual([expect.stringContaining('17 MB'), 'b\n'])

  const allowed = turn(['echo >> data/vast', 'echo >> data/vast'])
  await thread.answer(allow())
  expect(notesOf(await allowed)).toEqual(['No snapshot holds these, so an undo leaves them: data/vast'])
  expect(size()).toBe(`${(17 << 20) + 2}\n`)
  await turn(['sh clean.sh'])
  expect(size()).toBe(`${(17 << 20) + 2}\n`)
})

test('a file whose name is not UTF-8 is protected, and its neighbours are not', async () => {
  const { files, turn } = await reversible()
  files.sh(String.raw`echo data > .gitignore; mkdir data; touch $'caf\xe9' data/{$'\xff',plain}`)
  files.write('clean.sh', 'rm caf* data/* README.md')
  await turn(['sh clean.sh'])
  expect(files.sh('ls -b . data')).toBe('.:\ncaf\\351\nclean.sh\ndata\n\ndata:\n\\377\n')
})

test('the model can ask for a protected file, and a large file that the thread made is its own', async () => {
  const { files, thread, turn, newThread } = await reversible(WITH_VAST)
  const asking = turn([(reply) => reply.call('request_access', { path: 'data/vast', access: 'write', reason: 'Why.' })])
  expect(await thread.answer(allow('always'))).toMatchObject({ kind: 'irreversible', reason: 'Why.' })
  await asking
  await turn(['truncate -s 20M data/made', 'rm data/made data/vast'], { on: await newThread() })
  expect(files.sh('ls data')).toBe('small\n')
})

test('when no snapshot can be taken, a patch and a writing command ask, and a look does not', async () => {
  const { files, thread, turn } = await reversible({ prepare: ({ write }) => write('~/.warrant/snapshots', '') })
  const running = turn(['cat README.md', 'rm README.md', (reply) => reply.patch('*** Delete File: README.md')])
  for (const command of ['rm README.md', null])
    expect(await thread.answer(deny())).toMatchObject({ command, paths: [{ path: files.project }] })
  expect([(await running).outputs[0], files.exists('README.md')]).toEqual([expect.stringContaining('A project'), true])
})

test('a conflict changes nothing until it is skipped or replaced, any file can be left out, and a redo has the later edit again', async () => {
  const { files, turn, apply, preview } = await reversible()
  const edit = await turn(['echo agent > README.md; touch one two'])
  files.write('README.md', 'mine\n')
  const state = () => [files.read('README.md'), ...['one', 'two'].filter(files.exists)]
  expect((await preview('undo', edit)).conflicts).toMatchObject([{ path: 'README.md' }])
  await expect(apply('undo', edit)).rejects.toThrow('README.md')
  expect(state()).toEqual(['mine\n', 'one', 'two'])

  await apply('undo', edit, { leftOut: ['README.md', 'two'] })
  expect(state()).toEqual(['mine\n', 'two'])
  await apply('redo', edit)

  expect(await runCli(files, ['undo', '--last', '--replace', 'README.md', '--skip', 'one'])).toMatchObject({ code: 0 })
  expect(state()).toEqual(['A project.\n', 'one'])
  await apply('redo', edit)
  expect(await runCli(files, ['undo', '--last', '--skip-conflicts'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('conflict in README.md'),
  })
  expect(state()).toEqual(['mine\n'])
})

test('of a slow command, an undo takes back what it or its script names, checks out or formats, and not what the user saved', async () => {
  const { files, thread, turn, until, apply } = await reversible()
  files.sh(`echo old > reset; git add reset; git commit -qm reset; echo uncommitted > reset; echo 'f( 1 );' > code
    echo "echo 'f(1)' > code" > format; echo rows > dev.sqlite; echo 'rm *.sqlite; touch *.md; cp code .git/code; cp .git/code .' > clean.sh`)
  const running = turn([
    'git reset -q --hard; sh format; sh clean.sh; echo begun; until test -e .git/go; do sleep 0.02; done; sleep 0.3; echo x > named',
  ])
  await thread.answer(allow())
  await until(() => thread.items('command_execution')[0]?.output)
  files.sh('echo mine > README.md; touch new .git/go')
  const ended = await running
  expect(notesOf(ended)).toContain('These changes may not be this turn’s: README.md, new')
  await apply('undo', ended)
  expect([files.read('README.md'), ...['new', 'named'].filter(files.exists)]).toEqual(['mine\n', 'new'])
  expect(['reset', 'code', 'dev.sqlite'].map(files.read)).toEqual(['uncommitted\n', 'f( 1 );\n', 'rows\n'])
})

test('a live database and a growing log neither block an undo nor are touched by it', async () => {
  const { files, turn, apply } = await reversible()
  const database = new Database(files.at('live.db'))
  onTestFinished(() => void database.close())
  database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE rows (data)')
  let rows = 0
  function live(bytes = 10) {
    database.prepare('INSERT INTO rows VALUES (?)').run(randomBytes(bytes))
    appendFileSync(files.at('server.log'), `${++rows}\n`)
  }
  live(11 << 20)
  const timer = setInterval(live, 50)
  const steps = ['touch made', 'sleep 0.1'].map((command) => (reply) => (live(), reply.exec(command)))
  const ended = await turn(steps).finally(() => clearInterval(timer))
  live()
  await apply('undo', ended)
  expect([files.exists('made'), files.read('server.log')]).toEqual([false, files.sh(`seq ${rows}`)])
  expect(database.prepare('SELECT count(*) FROM rows').pluck().get()).toBe(rows)
})

test('an undo on another branch changes nothing, and is not used up', async () => {
  const { files, thread, turn, apply } = await reversible()
  files.sh('git checkout -qb topic')
  const edit = await turn(['echo agent > README.md'])
  files.sh('git commit -qam mine; git checkout -q main')
  await apply('undo', edit)
  expect(thread.view.state.turns[0].undo).toBe('ready')
  files.sh('git checkout -q topic')
  await apply('undo', edit)
  expect(files.read('README.md')).toBe('A project.\n')
})

test('names that differ only in case or in how an accent is written stay apart, whatever git is told', async () => {
  const { files, turn, apply } = await reversible()
  files.sh('git config core.ignorecase true; git config core.precomposeunicode true; touch cafe\u0301')
  const listed = () => files.sh('ls')
  const before = listed()
  await apply('undo', await turn(['mv README.md readme.md; mv cafe\u0301 caf\u00e9']))
  expect(listed()).toBe(before)
})
