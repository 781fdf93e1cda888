import { expect, test } from 'vitest'
import { allow, deny, escalated, openProject } from './app.ts'

async function addFolder({ call, projectId }, path, access) {
  const { id } = await call('folder/pick', { path, create: false })
  await call('grant/add', { projectId, choiceId: id, useRepositoryRoot: false, access })
}

test('a folder that the agent dressed up as a git folder is out of reach once it is revoked', async () => {
  const project = await openProject({ prepare: ({ sh }) => sh('rm -rf .git; mkdir ~/other.git') })
  const { app, files, turn, call, until } = project
  await addFolder(project, '~/other.git', 'write')
  await turn([
    'mkdir -p ~/other.git/{objects,worktrees/w}; echo $PWD/.git > ~/other.git/worktrees/w/gitdir; echo "gitdir: $HOME/other.git/worktrees/w" > .git',
  ])
  await call('grant/revoke', { grantId: (await until(() => app.state.permissions.grants[1])).id })
  files.write('~/other.git/later', 'PRIVATE')
  expect((await turn(['cat ~/other.git/later'])).outputs[0]).not.toContain('PRIVATE')
})

test("granting a worktree names its repository's git folder, and deleting that asks", async () => {
  const { files, turn, call, openFolder } = await openProject()
  files.sh('git worktree add -q ~/tree')
  expect((await call('folder/pick', { path: '~/tree', create: false })).warning).toContain(files.at('.git'))
  const on = await openFolder(files.at('~/tree'))
  const [, request] = await Promise.all([turn([`rm -rf ${files.at('.git')}`], { on }), on.answer(deny())])
  expect(request.cause).toBe('destructive')
})

test('git commits in a worktree that lies inside the grant', async () => {
  const { files, turn } = await openProject()
  await turn(['git worktree add -q inner', 'cd inner && touch x && git add x && git commit -qm inside'])
  expect(files.sh('git log -1 --format=%s inner --')).toBe('inside\n')
})

test('a read-only grant inside a writable one is refused, and a folder that is asked for is made', async () => {
  const project = await openProject({ prepare: ({ sh }) => sh('mkdir data') })
  const { files, thread, turn } = project
  await expect(addFolder(project, files.at('data'), 'read')).rejects.toThrow('already')
  const ask = (reply) => reply.call('request_access', { path: '~/out', access: 'write', reason: 'Output.' })
  await Promise.all([turn([ask, 'touch ~/out/file']), thread.answer(allow('thread'))])
  expect(files.exists('~/out/file')).toBe(true)
})

test("patches and a working folder mean the sandbox's own /tmp", async () => {
  const { files, turn } = await openProject()
  const name = `/tmp/${crypto.randomUUID()}`
  const { outputs, receipt } = await turn([
    (reply) => reply.patch(`*** Add File: ${name}/note\n+scratch`),
    (reply) => reply.exec('pwd; cat note', { workdir: name }),
  ])
  expect([outputs[1], files.exists(name), receipt.notes]).toEqual([
    expect.stringContaining(`\n${name}\nscratch`),
    false,
    [],
  ])
})

test('a rule for `git push` does not cover an option that runs a program, and revoking a rule ends its command', async () => {
  const { app, thread, turn, call, until, projectId } = await openProject()
  for (const prefix of ['sleep', 'git push']) await call('rule/add', { projectId, effect: 'allow-outside', prefix })
  const steps = ["git push '--receive-pack=touch x' . main", 'git config core.pager x', 'sleep 600'].map(
    (command) => (reply) => reply.exec(command, { ...escalated, yield_time_ms: 0 }),
  )
  const running = turn(steps)
  expect([await thread.answer(deny()), await thread.answer(deny())]).toMatchObject([
    { proposedRules: [] },
    { proposedRules: [] },
  ])
  await running
  await call('rule/revoke', { ruleId: app.state.permissions.rules[0].id })
  expect(
    await until(() => thread.items('command_execution').find(({ status }) => status !== 'in_progress')),
  ).toMatchObject({ command: 'sleep 600', status: 'interrupted' })
})

test('a repository that is built over two turns is disarmed, and what a leftover process plants between turns is named', async () => {
  const { files, thread, turn, until } = await openProject()
  const leftover = '(until test -e go; do sleep 0.02; done; echo . > .git/commondir; touch planted) &'
  await turn(['git init -q inner && git -C inner config core.fsmonitor x && mv inner/.git/HEAD inner/.git/aside'])
  await turn(['mv inner/.git/aside inner/.git/HEAD', leftover])
  await until(() => thread.items('notice')[0]?.text.includes('core.fsmonitor'))
  expect(files.read('inner/.git/config')).not.toContain('fsmonitor')
  files.write('go', '')
  // The last turn's audit may still be under way, and take the file away at once.
  await expect.poll(() => files.exists('planted'), { timeout: 30_000 }).toBe(true)
  await turn([])
  expect((await until(() => thread.items('notice')[1])).text).toContain('commondir')
})
