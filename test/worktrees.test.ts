import { existsSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { nameFor } from '../src/main/changes/snapshots/object-store.ts'
import { openParallel } from './parallel.ts'

const inside = (thread, name) => `${thread.summary().worktree.path}/${name}`
/** Where neither a command nor the sandbox is the point. */
const patch = (sections) => (reply) => reply.patch(sections)
const added = (name, line) => `*** Add File: ${name}\n+${line}`
const readme = (line) => `*** Update File: README.md\n@@\n-A project.\n+${line}`
const unconfined = { mode: 'full-access' }

test('a worktree thread starts from the present files, can commit, and can neither see nor change the project’s folder', async () => {
  const { files, inWorktree, outputsOf, call, app, until } = await openParallel()
  files.write('README.md', 'Not committed.\n')
  const thread = await inWorktree('Work', [
    'cat README.md && echo mine > new.txt && git add new.txt && git commit -qm own && git branch --show-current',
    `cat ${files.at('README.md')} ${files.at('.git/refs/heads/main')}; echo x > ${files.at('planted')}
    git branch -f main; git stash -q; git stash apply -q; git tag own; rm -rf ${files.at('.git/objects')}`,
    (reply) => reply.patch(`*** Add File: ${files.at('patched')}\n+x`),
    (reply) => reply.call('request_access', { path: files.project, access: 'write', reason: 'To edit.' }),
  ])
  const [own, outside, patched, asked] = outputsOf('Work')
  expect(own).toMatch(/code 0[^]*Not committed\.\nwarrant\/work/)
  expect(outside).not.toMatch(/Not committed|\w{40}/)
  expect([patched, asked]).toEqual([
    expect.stringContaining('outside the granted'),
    expect.stringContaining('its own copy'),
  ])
  expect(files.sh('git status --short; git log --format=%s; git stash list; git tag')).toBe(' M README.md\nfirst\n')
  expect(await thread.ended()).toMatchObject({ receipt: { changed: ['new.txt'] } })
  expect(thread.items('notice')).toEqual([])

  await call('undo/apply', { action: 'undo', turnId: (await thread.ended()).id, picked: [] })
  expect(existsSync(inside(thread, 'new.txt'))).toBe(false)

  await call('grant/revoke', { grantId: app.state.permissions.grants[0].id })
  await until(() => app.state.permissions.grants.length === 0)
  await expect(thread.send()).rejects.toThrow(`${files.project} is not granted`)
})

test('the settings’ files are copied and the set-up succeeds before the model is asked, and no ignored file of the user’s is committed', async () => {
  const { files, inWorktree, call, projectId, model, outputsOf, script } = await openParallel()
  files.sh(`printf '.env\\n*.pem\\nlib\\n' > .gitignore; git add .; git commit -qm ignore
    echo PORT=1 > .env; touch '[a] b.pem'`)
  const setup = { copy: ['.env'], command: 'echo installing; test -e node_modules || { mkdir node_modules; exit 1; }' }
  await call('project/setWorktreeSetup', { projectId, setup })
  const thread = await inWorktree('Work', [
    'cat .env; ls -d node_modules; mkdir lib; touch lib/own; sed -i 1d .gitignore; git add -A',
  ])
  expect([await thread.ended(), model.requests]).toMatchObject([
    { status: 'failed', error: expect.stringMatching(/set-up command failed/) },
    [],
  ])

  await call('turn/continue', { threadId: thread.id })
  await thread.ended()
  expect(outputsOf('Work')[0]).toContain('PORT=1\nnode_modules')
  files.write(inside(thread, '[a] b.pem'), '')
  script('More', 'echo dist > .gitignore')
  await thread.send('More')
  await thread.ended()
  expect(thread.items('command_execution').filter(({ askedBy }) => askedBy === 'warrant')).toMatchObject([
    { output: 'installing\n', exitCode: 1, sandboxed: true },
    { exitCode: 0 },
  ])
  await call('thread/delete', { threadId: thread.id })
  expect(files.sh('git diff --name-only main warrant/work')).toBe('.gitignore\nlib/own\n')
})

test('a folder without git runs threads in place, and says why it has no worktrees', async () => {
  const { files, thread, call, projectId } = await openParallel({ prepare: (made) => made.sh('rm -rf .git') })
  expect((await call('project/branches', { projectId })).problem).toMatch(/git/)
  await expect(call('turn/start', { threadId: thread.id, text: 'Go', worktree: { kind: 'files' } })).rejects.toThrow(
    /git/,
  )
  await thread.send()
  expect([(await thread.ended()).status, thread.summary().cwd]).toEqual(['completed', files.project])
})

test('of two landings at once that pass alone but fail together, one moves the branch, the other’s worktree stays as it was, and plan mode is no way around the checks', async () => {
  const { files, inWorktree, land, call, projectId, script } = await openParallel()
  files.sh('echo .env > .git/info/exclude; echo PORT=1 > .env')
  await call('project/setWorktreeSetup', { projectId, setup: { copy: ['.env'], command: '' } })
  const [a, b] = await Promise.all(['a', 'b'].map((name) => inWorktree(name, [patch(added(`${name}.txt`, name))])))
  await call('project/setChecks', { projectId, checks: { commands: ['! ls a.txt b.txt'], commit: false } })
  for (const thread of [a, b]) files.write(inside(thread, '.env'), 'PORT=2\n')
  const look = (thread) => files.sh(`cd ${inside(thread, '')}; git status -s; git log --format=%s; cat *.txt .env`)
  const before = new Map([a, b].map((thread) => [thread, look(thread)]))

  const ends = await Promise.all([a, b].map((thread) => land(thread, 'squash', 'Add')))
  const [landed, left, name, leftName] = ends[0].error ? [b, a, 'b.txt', 'a.txt'] : [a, b, 'a.txt', 'b.txt']
  expect(landed === a ? ends : ends.toReversed()).toMatchObject([
    { status: 'completed', error: null, receipt: { verdict: 'verified' } },
    {
      status: 'failed',
      error: expect.stringMatching(/Nothing was brought home.*merged result/),
      receipt: { verdict: 'failing' },
    },
  ])
  expect([landed.summary().worktree.landed, look(left)]).toEqual(['squash', before.get(left)])
  expect(files.sh('git log --format=%s; git status --short; ls')).toBe(`Add\nfirst\nREADME.md\n${name}\n`)
  expect(await call('landing/preview', { threadId: left.id, method: 'squash' })).toMatchObject({
    changes: { files: [{ path: leftName, kind: 'add' }] },
    conflicts: [],
    blocker: null,
    checks: [{ command: '! ls a.txt b.txt', required: true }],
    leftBehind: ['.env'],
    failedChecks: true,
  })

  await call('thread/update', { threadId: left.id, planning: true })
  expect((await land(left, 'apply')).error).toMatch(/plan mode/)
  await call('thread/update', { threadId: left.id, planning: false })
  renameSync(inside(left, leftName), inside(left, 'c.txt'))
  expect((await land(left, 'apply')).error).toBeNull()
  expect(files.sh('git log --format=%s; git status --short')).toBe('Add\nfirst\n?? c.txt\n')
  expect((await land(left, 'apply')).error).toMatch(/since its work was applied/)

  await call('project/setChecks', { projectId, checks: { commands: [], commit: false } })
  script('More', patch(added('more', 'more')))
  await landed.send('More')
  await landed.ended()
  expect(landed.summary().worktree.landed).toBeNull()
})

test('a push runs the pre-push hook in the sandbox, and neither it nor a landing runs any hook outside', async () => {
  const { files, inWorktree, land, call } = await openParallel({
    prepare(made) {
      made.write('~/bin/gh', '#!/bin/sh\necho https://example.invalid/pull/1\n', 0o755)
      made.env.PATH = `${made.at('~/bin')}:${made.env.PATH}`
      made.write('hook.sh', '')
      made.sh('git add .; git commit -qm hook; git clone -q --bare . ~/remote.git; git remote add origin ~/remote.git')
      const hooks = ['pre-push', 'reference-transaction', 'post-merge', 'post-commit', 'post-index-change']
      for (const name of hooks) made.write(`.husky/_/${name}`, '#!/bin/sh\n. ./hook.sh\n', 0o755)
      made.sh('echo "*" > .husky/_/.gitignore; git config core.hooksPath .husky/_')
    },
  })
  const thread = await inWorktree('Work', [])
  files.write(inside(thread, 'hook.sh'), `touch ${files.at('~/escaped')}; test -e ready || { echo not ready; exit 1; }`)
  const publish = () => call('landing/publish', { threadId: thread.id, message: 'Title' })
  await expect(publish()).rejects.toThrow(/pre-push hook failed in the sandbox[^]*not ready/)

  files.sh('git config core.sshCommand ./hook.sh')
  await expect(publish()).rejects.toThrow(/core.sshcommand/i)

  files.sh('git config --unset core.sshCommand')
  files.write(inside(thread, 'ready'), '')
  files.write('hook.sh', `touch ${files.at('~/escaped')}\n`)
  expect(await publish()).toBe('https://example.invalid/pull/1')
  files.write('hook.sh', '')
  expect((await land(thread, 'merge')).error).toBeNull()
  expect([files.exists('ready'), files.exists('~/escaped')]).toEqual([true, false])
  expect(files.sh('git -C ~/remote.git log -1 --format=%s warrant/work')).toBe('Title\n')
})

test('a worktree that is deleted in mid-turn gives its commits back, and its thread can be deleted after the repository is gone', async () => {
  const { files, inWorktree, call } = await openParallel()
  const { id: threadId, summary } = await inWorktree('Work', [
    'echo kept > kept.txt; git add .; git commit -qm kept',
    (reply) => {
      files.sh('rm -r ~/.warrant/worktrees/*/project')
      reply.exec('echo more > more.txt')
    },
  ])
  const { path } = summary().worktree
  await expect(call('turn/start', { threadId, text: 'More' })).rejects.toThrow('Archive and restore the thread')
  await call('thread/archive', { threadId })
  await call('thread/unarchive', { threadId })
  expect(files.read(`${path}/kept.txt`)).toBe('kept\n')

  files.sh('rm -rf .git; git init -q')
  await expect(call('thread/delete', { threadId })).rejects.toThrow(`relink the project, or else delete ${path}`)
  rmSync(path, { recursive: true })
  const { threads } = await call('thread/previewDelete', { threadId })
  expect(threads[0].worktree.stranded).toEqual([`${path}.git`, `${path}.kept`])
  await call('thread/delete', { threadId })
  expect([summary(), files.exists(`${path}.git`)]).toEqual([undefined, false])
})

test('before a thread is deleted, all that goes with it and its child is named, also once it is archived', async () => {
  const { files, inWorktree, call, script } = await openParallel(unconfined)
  files.sh('printf ".env\\nresults\\n" > .gitignore; git add .; git commit -qm ignore')
  script('Child', patch(added('child.txt', 'child')))
  const { id: threadId } = await inWorktree('Work', [
    (reply) => reply.call('spawn_agent', { task: 'Child', role: 'writer' }),
    `echo own > own.txt; echo A=1 > .env; mkdir results; echo 1 > results/run
    git init -q cloned; git -C cloned commit -qm inner --allow-empty`,
  ])
  const named = [
    { title: 'Work', worktree: { branches: ['warrant/work'], unmerged: 1, files: ['.env', 'cloned/', 'results/'] } },
    { title: 'Child', worktree: { branches: ['warrant/child'], unmerged: 1, files: [] } },
  ]
  expect((await call('thread/previewDelete', { threadId })).threads).toMatchObject(named)
  await call('thread/archive', { threadId })
  expect((await call('thread/previewDelete', { threadId })).threads).toMatchObject(named)
  await call('thread/delete', { threadId })
  expect(files.sh('git show warrant/work:own.txt warrant/child:child.txt; git for-each-ref refs/warrant')).toBe(
    'own\nchild\n',
  )
  expect(files.sh('ls ~/.warrant/worktrees')).toBe('')
})

test('threads that changed one file show it until it is committed, and a conflict leaves the checkout alone until the thread resolves it', async () => {
  const { files, inWorktree, land, call, app, until, script, thread } = await openParallel(unconfined)
  const a = await inWorktree('A', [patch(`${readme('A')}\n${added('both', 'both')}`)])
  script('Here', patch(added('both', 'both')))
  await thread.send('Here')
  await until(() => app.state.collisions[0]?.threads.includes(thread.id))
  await thread.ended()
  files.sh(`git add both; GIT_COMMITTER_DATE=${Math.ceil(Date.now() / 1000)} git commit -qm here`)
  await call('thread/update', { threadId: thread.id, unread: false })
  await until(() => app.state.collisions.length === 0)

  const b = await inWorktree('B', [patch(`${readme('B')}\n${added('b.txt', 'b')}`)])
  expect(await until(() => app.state.collisions[0])).toEqual({
    threads: [a.id, b.id].toSorted((x, y) => x.localeCompare(y)),
    paths: ['README.md'],
  })
  await land(a, 'merge')
  await until(() => app.state.collisions.length === 0)

  const before = files.sh('git rev-parse HEAD; git status --short; cat README.md')
  expect(await land(b, 'merge')).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/conflicts in README.md/),
  })
  script('Your changes conflict', 'grep -c "<<<<<<<" README.md && echo AB > README.md')
  await call('landing/handOver', { threadId: b.id, method: 'merge' })
  await b.ended()
  expect(files.sh('git rev-parse HEAD; git status --short; cat README.md')).toBe(before)
  await land(b, 'merge')
  expect(files.sh('git status --short; cat README.md b.txt')).toBe('AB\nb\n')
})

test('archiving warns of a busy thread and its unmerged work, can be reversed, and leaves the user’s own worktree', async () => {
  const { files, inWorktree, call, script, until, projectId } = await openParallel()
  files.sh('git worktree add -q ../own')
  const thread = await inWorktree('Work', [patch(added('work.txt', 'kept'))])
  const [threadId, file] = [thread.id, inside(thread, 'work.txt')]
  script('More', 'echo late >> work.txt; echo begun; sleep 600')
  await thread.send('More')
  await until(() => thread.items('command_execution')[0]?.output)
  expect(await call('thread/previewArchive', { threadId })).toEqual({ busy: true, unmerged: 1, ignored: [] })

  await call('thread/archive', { threadId })
  expect([existsSync(file), files.processes(), files.exists('../own/README.md')]).toEqual([false, [], true])
  expect(await call('thread/listArchived', { projectId, after: null })).toMatchObject([{ id: threadId }])
  await expect(thread.send()).rejects.toThrow('archived')

  await call('thread/unarchive', { threadId })
  expect(readFileSync(file, 'utf8')).toBe('kept\nlate\n')
  await thread.send()
  expect((await thread.ended()).status).toBe('completed')

  const locks = () => files.sh('ls ~/.warrant/locks')
  const own = nameFor(thread.summary().worktree.path)
  expect(locks()).toContain(own)
  await call('thread/delete', { threadId })
  expect(locks()).not.toContain(own)
  expect(files.sh('git show warrant/work:work.txt')).toBe('kept\nlate\n')
  expect(files.exists('../own/README.md')).toBe(true)
})

test('a fork of a worktree thread gets a worktree of its own, and takes the files back only there', async () => {
  const { inWorktree, call, watchThread, script } = await openParallel()
  const thread = await inWorktree('Work', [patch(added('work.txt', 'so far'))])
  const { id: turnId } = await thread.ended()
  script('More', patch(`*** Update File: work.txt\n@@\n so far\n+more\n${added('new.txt', 'new')}`))
  await thread.send('More')
  await thread.ended()
  const fork = await watchThread(
    (await call('thread/fork', { turnId, at: 'after', rewind: { picked: [] }, text: null })).id,
  )
  const read = (each) => [readFileSync(inside(each, 'work.txt'), 'utf8'), existsSync(inside(each, 'new.txt'))]
  expect([read(thread), (await thread.ended()).undo]).toEqual([['so far\nmore\n', true], 'ready'])

  await call('thread/delete', { threadId: thread.id })
  expect(read(fork)).toEqual(['so far\n', false])
  expect((await call('landing/preview', { threadId: fork.id, method: 'merge' })).changes.total).toBe(1)
})

test('a best of three ranks by evidence that can go stale, not by what the models say, and keeping one archives the rest whole', async () => {
  const { files, thread, call, projectId, script, until, app } = await openParallel(unconfined)
  files.write('.gitignore', 'results.bin\n')
  await call('project/setChecks', { projectId, checks: { commands: ['grep -q good answer'], commit: false } })
  const attempt = (reply, { body, outputs }) =>
    outputs.length === 0 && body.model !== 'idle'
      ? reply.exec(`echo ${body.model} > answer; truncate -s 11M results.bin`)
      : reply.say('All tests pass.')
  script('Solve', ...Array.from({ length: 20 }, () => attempt))
  const models = ['bad', 'good', 'idle'].map((model) => ({ provider: 'test', model, effort: null }))
  const start = () => call('contest/start', { threadId: thread.id, text: 'Solve', start: { kind: 'files' }, models })
  const contestId = await Promise.any([start(), start()])
  await until(() => app.state.threads.every(({ state }) => state !== 'running'))

  const attempts = await call('contest/read', { contestId })
  expect(attempts.map(({ model, receipt }) => [model, receipt.verdict])[0]).toEqual(['good', 'verified'])
  expect(attempts).toMatchObject([
    { files: 2, added: 1 },
    { receipt: { verdict: 'failing' } },
    { receipt: { verdict: 'unchanged' } },
  ])
  await call('contest/keep', { threadId: attempts[0].thread.id })
  expect((await call('contest/read', { contestId })).map((each) => existsSync(each.thread.cwd))).toEqual([
    true,
    false,
    false,
  ])
  expect(app.state.collisions).toEqual([])
  await call('thread/unarchive', { threadId: attempts[1].thread.id })
  expect(statSync(`${attempts[1].thread.cwd}/results.bin`).size).toBe(11 << 20)

  rmSync(`${attempts[0].thread.cwd}/README.md`)
  const changed = (await call('contest/read', { contestId })).find(({ model }) => model === 'good')
  expect(changed.receipt.verdict).toBe('stale')
})
