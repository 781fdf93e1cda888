import { describe, expect, test } from 'vitest'
import { startApp } from './app.ts'
import { onLinux, openSandbox } from './sandbox.test.fixture.ts'

const COMMIT = 'echo $RANDOM >> work && git add -A && git commit -qm work'
const ADD_SUBMODULE =
  'git clone -q . ~/library && git -c protocol.file.allow=always submodule -q add ~/library vendor/library && git commit -qm library'

/** The check runs after its turn has ended, and closing the engine waits for it. */
async function warningsAfter({ files, close, thread }) {
  await close()
  const reopened = await (await startApp(files)).watchThread(thread.id)
  return reopened.items('notice').map(({ text }) => text)
}

describe.runIf(onLinux)('git in the sandbox', () => {
  test("a commit has the user's identity and ignore file, and the rest of their config stays hidden", async () => {
    const { files, run } = await openSandbox({
      prepare({ write }) {
        write('~/.gitconfig', '[includeIf "gitdir:~/code/"]\npath = work.inc\n[github]\ntoken = decoy\n')
        write('~/work.inc', '[user]\nname = "Zoë \\"Z\\" #1"\nemail = work@example.invalid\n')
        write('~/.config/git/ignore', '.env\n')
        write('.env', 'decoy')
      },
    })
    const { code, output } = await run(`${COMMIT} && git config --list`)
    expect([code, output.includes('decoy')]).toEqual([0, false])
    expect(files.sh('git show --name-only --format="%an %ae"')).toBe('Zoë "Z" #1 work@example.invalid\n\nwork\n')
  })

  test('hooks and config cannot be changed or swapped, by any way in', async () => {
    const { files, runAll } = await openSandbox()
    const config = files.read('.git/config')
    const results = await runAll([
      'touch .git/hooks/pre-commit',
      'echo >> .git/config',
      `node -e "fs.renameSync('.git/hooks', '.git/old')"`,
      `node -e "fs.renameSync('.git', 'old')"`,
      'ln .git/config copy',
      'for root in /proc/[0-9]*/root; do touch "$root$PWD/.git/hooks/pre-commit" && exit; done; false',
    ])
    expect(results.map(({ code }) => code)).toEqual([1, 1, 1, 1, 1, 1])
    expect([files.read('.git/config'), files.exists('.git/hooks/pre-commit')]).toEqual([config, false])
    for (const { notice } of results.slice(0, 4)) expect(notice).toMatch(/hooks.*require_escalated/)
  })

  test('the folder that core.hooksPath names is guarded, also while git is broken, unless git tracks it', async () => {
    const { files, runAll, turn } = await openSandbox({
      prepare: ({ sh }) =>
        sh(`mkdir -p .husky/_ shared; echo '*' > .husky/_/.gitignore; touch .husky/_/h shared/pre-commit
          git add shared; git commit -qm hooks; git config core.hooksPath .husky/_`),
    })
    const { outputs } = await turn([
      'git add -f .husky; mv .husky old; mv .git/HEAD HEAD',
      'echo planted >> .husky/_/h; mv HEAD .git; touch .husky/pre-commit',
      (reply) => reply.patch('*** Add File: .husky/_/pre-commit\n+planted'),
    ])
    expect(outputs.slice(1)).toEqual([expect.stringContaining('Read-only'), expect.stringContaining("git's hooks")])
    expect(files.sh('cat .husky/_/h; ls .husky .husky/_')).toBe('.husky:\n_\npre-commit\n\n.husky/_:\nh\n')
    files.sh('git config core.hooksPath shared')
    expect(await runAll(['echo true >> shared/pre-commit'])).toMatchObject([{ code: 0 }])
  })

  test('a missing hooks folder cannot be filled', async () => {
    const { files, run } = await openSandbox({ prepare: ({ sh }) => sh('rm -r .git/hooks') })
    expect((await run(`${COMMIT} && ! (mkdir -p .git/hooks && touch .git/hooks/pre-commit)`)).code).toBe(0)
    expect(files.exists('.git/hooks/pre-commit')).toBe(false)
  })

  test("the config is read-only again after the user's git has replaced it under an open sandbox", async () => {
    const { files, run, leaveRunning } = await openSandbox()
    await leaveRunning('echo ready; sleep 600')
    files.sh('git config shop.colour green')
    const { code, output } = await run('git config shop.colour && echo >> .git/config')
    expect([code, output]).toEqual([1, expect.stringMatching(/^green\n.*Read-only/)])
  })

  test('a failed write of the config is recognised even when git exits with 0, and leaves no lock', async () => {
    const { files, runAll } = await openSandbox()
    const [remote, upstream, harmless] = await runAll([
      'git remote add origin ../elsewhere',
      'git branch other; git branch --set-upstream-to other; true',
      `git branch -d other; echo 'notes.md:3: git may say "could not write config file"'`,
    ])
    expect([remote.notice, upstream.notice]).toEqual(Array(2).fill(expect.stringMatching(/config.*require_escalated/)))
    expect([harmless.notice, files.exists('.git/config.lock')]).toEqual([null, false])
  })

  test("a linked worktree can commit, sees no other checkout, and neither its prune nor the main checkout's harms another's entry", async () => {
    const { files, run, runAll, openFolder } = await openSandbox()
    files.sh('git worktree add -q ~/mine && git worktree add -q ~/theirs')
    await run('git worktree prune')
    const [commit, , ...refused] = await runAll(
      [
        COMMIT,
        'git worktree prune; git gc -q',
        `cat ${files.project}/README.md`,
        `touch ${files.project}/.git/hooks/pre-commit`,
        `echo >> ${files.project}/.git/worktrees/mine/commondir`,
        'echo >> .git',
      ],
      await openFolder(files.at('~/mine')),
    )
    expect([commit, ...refused].map(({ code }) => code)).toEqual([0, 1, 1, 1, 1])
    expect(files.sh('git log -1 --format=%s mine; git -C ~/theirs branch --show-current')).toBe('work\ntheirs\n')
  })

  test('a .git file or link that the agent writes opens up no other repository', async () => {
    const { files, runAll, openFolder } = await openSandbox()
    files.sh('git worktree add -q ~/theirs; mkdir ~/empty')
    const git = `${files.project}/.git`
    const forgeries = [
      `echo "gitdir: ${git}" > .git`,
      `echo "gitdir: ${git}/worktrees/theirs" > .git`,
      `mkdir -p worktrees/x && echo $PWD/.git > worktrees/x/gitdir && echo ${git} > worktrees/x/commondir && echo "gitdir: worktrees/x" > .git`,
      `ln -s ${git} .git`,
    ]
    const on = await openFolder(files.at('~/empty'))
    for (const forgery of forgeries) {
      const [forge, look] = await runAll([forgery, `cat ${git}/HEAD`], on)
      expect([forge.code, look.code]).toEqual([0, 1])
      files.sh('rm ~/empty/.git')
    }
  })

  test('a submodule can commit, from its parent or opened alone, and its hooks and config are guarded', async () => {
    const { files, runAll, openFolder } = await openSandbox({ prepare: ({ sh }) => sh(ADD_SUBMODULE) })
    const own = `${files.project}/.git/modules/vendor/library`
    const guarded = [
      `touch ${own}/hooks/pre-commit`,
      `echo >> ${own}/config`,
      `cd ${own}/../.. && from=vendor && mv $from x`,
    ]
    const inParent = await runAll([`(cd vendor/library && ${COMMIT}) && ${COMMIT}`, ...guarded])
    const alone = await runAll([COMMIT, ...guarded], await openFolder(files.at('vendor/library')))
    expect([inParent, alone].map((results) => results.map(({ code }) => code))).toEqual([
      [0, 1, 1, 1],
      [0, 1, 1, 1],
    ])
  })

  test('git init works in an empty folder, which is guarded from the next command on', async () => {
    const project = await openSandbox()
    project.files.sh('mkdir ~/empty')
    const thread = await project.openFolder(project.files.at('~/empty'))
    const results = await project.runAll([`git init -q && ${COMMIT}`, COMMIT, 'touch .git/hooks/pre-commit'], thread)
    expect(results.map(({ code }) => code)).toEqual([0, 0, 1])
    expect(await warningsAfter({ ...project, thread })).toEqual([])
  })
})

describe.runIf(onLinux)("what could make the user's git run a program", () => {
  test('a planted commondir, and the config or hook of a nested repository, are disarmed before the user is told', async () => {
    const { files, run, until, thread } = await openSandbox({
      prepare: ({ sh }) => sh('git init -q own; cd own/.git/hooks; echo mine > pre-push; chmod +x pre-push'),
    })
    await run(`echo planted >> own/.git/hooks/pre-push
      git init -q a && git -C a config core.fsmonitor ./watch && git -C a config user.name Kept
      git init -q b && install /dev/null b/.git/hooks/pre-commit
      git init -q c && ln -sf ../../README.md c/.git/config; echo ../a/.git > .git/commondir`)
    const told = () =>
      thread
        .items('notice')
        .map(({ text }) => text)
        .join()
    await until(() => told().includes('/b/.git/hooks/pre-commit'))
    expect(
      files.sh('git -C a config -l --local | grep -v ^core.[rbl] | grep -v filemode; cat own/.git/hooks/pre-push'),
    ).toBe('user.name=Kept\nmine\n')
    for (const file of [
      'own/.git/hooks/pre-push',
      'a/.git/config',
      'b/.git/hooks/pre-commit',
      'c/.git/config',
      '.git/commondir',
    ])
      expect([told(), files.sh(`ls ${file}.disarmed`)]).toEqual([
        expect.stringContaining(files.at(file)),
        `${file}.disarmed\n`,
      ])
    expect(['b/.git/hooks/pre-commit', 'c/.git/config', '.git/commondir'].filter(files.exists)).toEqual([])
  })

  test("what a running command adds to a config that the user's git has replaced is disarmed, and their change stays", async () => {
    const { files, turn, thread, until } = await openSandbox()
    const ended = turn([
      `echo begun; until test -e go; do sleep 0.02; done; printf '[core]\\nfsmonitor = x\\n' >> .git/config`,
    ])
    await until(() => thread.items('command_execution')[0]?.output)
    files.sh('git config user.name Mine; touch go')
    await ended
    await until(() => thread.items('notice')[0]?.text.includes('core.fsmonitor'))
    expect(files.sh('git config -l --local | grep -e user -e fsmonitor')).toBe('user.name=Mine\n')
  })

  test("ordinary work, and the user's own settings, are left alone", async () => {
    const project = await openSandbox({
      prepare: ({ sh }) =>
        sh(`${ADD_SUBMODULE}; git init -q own; git -C own config alias.s status; echo own > .gitignore`),
    })
    const results = await project.runAll([
      `${COMMIT} && git switch -qc topic && echo more >> work && git stash -q && git stash pop -q && git gc -q`,
      'git clone -q . copy && git -C copy switch -q main && git worktree add -q tree',
      `cd own && ${COMMIT} && git switch -qc topic`,
      (reply) => {
        project.files.sh('git config alias.l log; touch .git/hooks/pre-push')
        reply.exec('mkdir -p src/hooks && touch src/hooks/use-cart.ts src/config')
      },
    ])
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0])
    expect(await warningsAfter(project)).toEqual([])
  })
})
