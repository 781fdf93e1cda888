import { expect, test } from 'vitest'
import { headOf } from '../../git/repository.ts'
import { numbered, reviewed } from './lists.test.fixture.ts'

const summary = ({ files, problem }) =>
  problem ?? files.map(({ kind, path, added, removed }) => `${kind} ${path} +${added} -${removed}`)

test('HEAD is compared with the files, whatever the index holds', async () => {
  const world = reviewed({ staged: 'a\n', back: 'b\n', dropped: 'c\n', gone: 'd\n', forced: 'e\n' })
  world.sh(`echo 1 >> staged; echo 1 >> back; git add .; echo 2 >> staged; echo b > back; git rm -q --cached dropped
    rm gone; mkdir new; echo n > 'new/a b'; printf 'secret\nforced\n' > .git/info/exclude; touch secret; echo f > forced
    git update-index --split-index`)
  expect(summary(await world.uncommitted())).toEqual([
    'update forced +1 -1',
    'delete gone +0 -1',
    'add new/a b +1 -0',
    'update staged +2 -0',
  ])
  await world.revert((await world.idsOf('forced'))[0])
  expect(world.read('forced')).toBe('e\n')
})

test('a project inside a repository lists only its own files', async () => {
  const world = reviewed({ 'we*/a': 'a\n', 'web/b': 'b\n' }, 'we*')
  world.sh(`echo 1 | tee -a 'we*/a' web/b README.md`)
  expect(summary(await world.uncommitted())).toEqual(['update a +1 -0'])
})

test('a folder without a repository says so, and one without a commit lists every file', async () => {
  const { sh, uncommitted, project } = reviewed()
  const revision = sh('git rev-parse HEAD').trim()
  expect(await headOf(project)).toEqual({ branch: 'main', revision })
  sh('git checkout -q --detach')
  expect(await headOf(project)).toEqual({ branch: null, revision })
  sh('rm -rf .git')
  expect([await headOf(project), summary(await uncommitted())]).toEqual([
    null,
    'This folder is not in a git repository.',
  ])
  sh('git init -q -b topic/a --object-format=sha256')
  expect(await headOf(project)).toEqual({ branch: 'topic/a', revision: null })
  expect(summary(await uncommitted())).toEqual(['add README.md +1 -0'])
  sh('git add . && git commit -qm first && echo more >> README.md')
  expect(summary(await uncommitted())).toEqual(['update README.md +1 -0'])
})

test('a linked worktree is listed, and so is a file in conflict', async () => {
  const world = reviewed({ a: 'a\n' })
  world.sh(`mv ../project ../origin; cd ../origin; git worktree add -q -b side ../project; echo b > a; git commit -qam b
    cd ../project; echo c > a; git commit -qam c; ! git merge main`)
  expect(summary(await world.uncommitted())).toEqual(['update a +4 -0'])
})

test.for(['git config --global core.autocrlf true', 'echo "* text eol=crlf" > .git/info/attributes'])(
  'after %s, only the edited lines show, and a revert keeps CRLF',
  async (setting) => {
    const world = reviewed({ a: numbered(20), b: 'b\n' })
    world.sh(`${setting}; rm b`)
    world.write('a', `first\r\n${numbered(19, '\r\n')}`)
    const list = await world.uncommitted()
    expect(summary(list)).toEqual(['update a +1 -1', 'delete b +0 -1'])
    await world.revert(list.files[0].id, 1)
    await world.revert(list.files[1].id)
    expect([world.read('a'), world.read('b')]).toEqual([`first\r\n${numbered(20, '\r\n')}`, 'b\r\n'])
  },
)

test('a mode is a change only where git heeds modes', async () => {
  const world = reviewed({ a: 'a\n' })
  world.sh('chmod +x a; echo b >> a')
  expect((await world.uncommitted()).files).toMatchObject([{ modes: { from: 'file', to: 'executable' } }])
  world.sh('git config core.fileMode false')
  expect((await world.uncommitted()).files).toMatchObject([{ modes: null }])
})

test('a folder that became a link shows nothing of where it leads', async () => {
  const world = reviewed({ 'docs/a': 'a\n', '~/private/a': 'secret\nsecret\n' })
  world.sh('rm -r docs; ln -s ~/private docs')
  expect(summary(await world.uncommitted())).toEqual(['add docs +1 -0', 'delete docs/a +0 -1'])
})

test('listing runs nothing that the repository or a submodule names, and leaves .git as it was', async () => {
  const world = reviewed({ a: 'a\n', '.gitattributes': '* filter=mark diff=mark\n' })
  world.write('~/mark', '#!/bin/sh\necho "$0 $*" >> ~/ran\n', 0o755)
  world.sh(`git clone -q . ../inner && git -c protocol.file.allow=always submodule -q add ../inner sub && git commit -qm sub
    for key in filter.mark.{clean,smudge,process} diff.mark.{textconv,command} diff.external core.{fsmonitor,pager} pager.status; do
      for where in . sub; do git -C $where config $key ~/mark; done; git config --global $key ~/mark
    done
    for hook in post-index-change reference-transaction; do cp ~/mark .git/hooks/$hook; cp ~/mark .git/modules/sub/hooks/$hook; done
    echo b | tee a sub/a; touch README.md`)
  const state = () => world.sh(`find .git -printf '%p %s %T@ %C@\n'`)
  const before = state()
  const list = await world.uncommitted()
  expect(summary(list)).toEqual(['update a +1 -1'])
  expect((await world.lists.read(list.files[0].id)).hunks[0].lines).toEqual(['-a', '+b'])
  await headOf(world.project, world.env)
  await expect(world.revert(list.files[0].id)).rejects.toThrow('filter')
  expect([world.exists('~/ran'), state()]).toEqual([false, before])
  world.sh('git status; true')
  expect(world.exists('~/ran')).toBe(true)
})
