import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { repositoryOf } from '../../git/repository.ts'
import { numbered, reviewed } from './lists.test.fixture.ts'

async function commitIds({ lists, snapshots, project, env }, ids, message) {
  const call = { cwd: project, env, hooks: true }
  return lists.commit(ids, message, {
    repository: await repositoryOf(snapshots.root, env),
    hooked: call,
    author: call,
    signs: false,
    warn() {},
  })
}
const commit = async (world, ...paths) => commitIds(world, await world.idsOf(...paths), '#1 Subject\n\n-Body')

test('exactly the chosen files are committed, and what else was staged stays staged', async () => {
  const world = reviewed({ old: numbered(9), gone: 'g\n', staged: 's\n', chosen: 'c\n', swap: 'w\n' })
  world.sh(`mv old new; rm gone swap; mkdir swap; echo 1 | tee -a staged chosen; git add staged chosen
    echo 2 | tee -a staged chosen ./'*' ./-n ./':(top)é' swap/a other`)
  const revision = await commit(world, 'new', 'gone', 'chosen', '*', '-n', ':(top)é', 'swap', 'swap/a')
  expect(world.sh('git log -1 --format=%h%n%B')).toBe(`${revision}\n#1 Subject\n\n-Body\n\n`)
  expect(world.sh('git status --short')).toBe('MM staged\n?? other\n')
  expect(world.sh('git show :staged HEAD:chosen; ls .git | grep index')).toBe('s\n1\nc\n1\n2\nindex\n')
})

test('a commit is refused during a merge', async () => {
  const world = reviewed({ a: 'a\n' })
  world.sh('git rev-parse HEAD > .git/MERGE_HEAD; echo b > a')
  await expect(commit(world, 'a')).rejects.toThrow('merge is in progress')
})

test('a failing hook is quoted, and leaves HEAD and the index as they were', async () => {
  const world = reviewed()
  world.write(
    '.git/hooks/pre-commit',
    '#!/bin/sh\ngit diff --cached --name-only\nread answer || echo no input\nexit 1\n',
    0o755,
  )
  world.sh('echo a > a; echo b > b; git add b')
  const state = () => [readFileSync(world.at('.git/index')), world.sh('git rev-parse HEAD')]
  const before = state()
  await expect(commit(world, 'a')).rejects.toThrow('The pre-commit hook failed:\na\nno input')
  expect(state()).toEqual(before)
})

test('hooks run in git’s order, and the message and files that they add are committed', async () => {
  const world = reviewed()
  const hooks = {
    'pre-commit': 'echo made > made; git add made',
    'prepare-commit-msg': 'echo "From $2" >> "$1"',
    'commit-msg': 'printf "Checked  \\n\\n" >> "$1"',
    'post-commit': 'git status --short > ~/after; git reflog -1 --format=%gs >> ~/after; exit 1',
  }
  for (const [name, script] of Object.entries(hooks)) world.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755)
  world.write('a', 'a\n')
  await commit(world, 'a')
  expect(world.sh('git show --name-only --format=%B')).toBe('#1 Subject\n\n-Body\nFrom message\nChecked\n\n\na\nmade\n')
  expect(world.read('~/after')).toBe('commit: #1 Subject\n')
})

test('what a hook leaves running does not hold the commit up', async () => {
  const world = reviewed()
  world.write('.git/hooks/post-commit', '#!/bin/sh\ncat ~/gate &\n', 0o755)
  world.sh('mkfifo ~/gate; echo a > a')
  await commit(world, 'a')
  expect(world.sh('echo > ~/gate; git status --short')).toBe('')
})

test.for([
  ['echo later >> a', 'a changed after it was listed'],
  ['chmod +x a', 'a changed after it was listed'],
  ['git commit -qam other', 'a changed after it was listed'],
  ['touch .git/index.lock', 'Another git command'],
])('after %s the commit is refused', async ([command, reason]) => {
  const world = reviewed({ a: 'a\n' })
  world.write('a', 'b\n')
  const ids = await world.idsOf('a')
  world.sh(command)
  await expect(commitIds(world, ids, 'Mine')).rejects.toThrow(reason)
  expect(world.sh('git log --format=%s')).not.toContain('Mine')
})

test("a first commit from a subfolder takes more paths than fit on a command line, through the user's filter", async () => {
  const world = reviewed({ 'web/a': 'lower\n' }, 'web')
  const deep = Array(14).fill('d'.repeat(250)).join('/')
  for (let index = 0; index < 600; index++) world.write(`web/${deep}/${index}`, 'same\n')
  world.sh(`rm -rf .git; git init -q; git config filter.up.clean 'tr a-z A-Z'; echo 'a filter=up' > .gitattributes`)
  await commitIds(
    world,
    (await world.uncommitted()).files.map(({ id }) => id),
    'First',
  )
  expect(world.sh('git status --short; git show HEAD:web/a')).toBe('?? .gitattributes\n?? README.md\nLOWER\n')
}, 60_000)

test("a turn's diff, no file and an empty message are refused", async () => {
  const place = reviewed()
  const { lists, snapshots, project, editsOf, idsOf } = place
  const { files } = await lists.ofEdits([{ snapshots, edits: await editsOf(() => place.write('a', 'a\n')) }], project)
  await expect(commitIds(place, [files[0].id], 'Mine')).rejects.toThrow('uncommitted changes')
  await expect(commitIds(place, [], 'Mine')).rejects.toThrow('at least one file')
  await expect(commitIds(place, await idsOf('a'), ' ')).rejects.toThrow('message')
})
