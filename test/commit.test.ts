import { describe, expect, test } from 'vitest'
import { allow } from './app.ts'
import { checked, FIX } from './checked.ts'
import { onLinux, openSandbox, serve } from './sandbox.test.fixture.ts'

/** Leaves a mark in the project, and one in the home folder if it can. */
const MARKING = 'echo ran >> .git/marks; touch ~/escaped 2>/dev/null; true'
const script = ({ write }, file, text) => write(file, `#!/bin/sh\n${text}\n`, 0o755)

function signWithSsh({ sh }) {
  sh(`mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/key; echo "test@example.invalid $(cat ~/.ssh/key.pub)" > ~/signers
    for pair in gpg.format=ssh user.signingkey=$HOME/.ssh/key commit.gpgsign=true gpg.ssh.allowedSignersFile=$HOME/signers
    do git config --global "\${pair%=*}" "\${pair#*=}"; done`)
}

async function open(options = {}) {
  const project = await openSandbox(options)
  const { call, thread } = project
  const draft = (on = thread) => call('commit/draft', { threadId: on.id })
  async function commit({ on = thread, ...more } = {}) {
    const fileIds = (await draft(on)).files.map(({ id }) => id)
    return call('commit/create', { threadId: on.id, message: 'Mine', fileIds, ...more })
  }
  return { ...project, draft, commit }
}

describe.runIf(onLinux)('Commit', () => {
  test('a script that the agent changed runs in the sandbox as a hook, a filter or a monitor, and the commit is signed', async () => {
    const { files, run, draft, commit, thread } = await open({
      prepare(files) {
        script(files, 'check.sh', 'true')
        script(files, '.git/hooks/pre-commit', './check.sh; test ! -e ~/.ssh/key && test $GIT_AUTHOR_NAME = Test')
        script(files, '.git/hooks/post-commit', 'cat ~/.ssh/key')
        files.sh(`echo '*.txt filter=up' > .gitattributes; git add -A; git commit -qm check
          git config core.fsmonitor ./check.sh; git config --global filter.up.clean './check.sh; tr a-z A-Z'`)
        signWithSsh(files)
      },
    })
    await run(`echo '${MARKING}' >> check.sh; echo lower > a.txt`)
    expect(await draft()).toMatchObject({
      runs: 'sandboxed',
      programs: ['post-commit', 'pre-commit', 'filter.up.clean', 'core.fsmonitor'],
    })
    await commit()
    expect([files.exists('.git/marks'), files.exists('~/escaped')]).toEqual([true, false])
    expect(files.sh('git log -1 --format="%G? %an %s"; git show HEAD:a.txt; git status --short')).toBe(
      'G Test Mine\nLOWER\n',
    )
    expect(thread.items('notice').at(-1).text).toMatch(/post-commit hook failed.*key is outside the granted folders/s)
  })

  test('no hook or filter of the user’s is passed over because the sandbox hides it', async () => {
    const { files, commit, grant } = await open()
    files.sh('echo secret > a; echo "a filter=hide" > .git/info/attributes; git config filter.hide.clean ~/tools/hide')
    script(files, '~/tools/hide', 'echo hidden')
    await expect(commit()).rejects.toThrow(/ran in the sandbox\. \S+tools\/hide is outside the granted folders/)

    script(files, '~/tools/check', 'echo Checked >> "$1"')
    files.sh(`mkdir ~/dotfiles; ln -s dotfiles ~/hooks; ln -s ~/tools/check ~/hooks/commit-msg
      git config --global core.hooksPath "~/hooks"`)
    await expect(commit()).rejects.toThrow(/does not show \S+tools\/check\. Grant \S+tools to this project/)
    await grant('~/tools', 'read')
    await commit()
    expect(files.sh('git log -1 --format=%B; git show HEAD:a')).toBe('Mine\nChecked\n\nhidden\n')
  })

  test('a hook asks for a host as a command does', async () => {
    const site = await serve((_, response) => response.end())
    const { run, commit, thread } = await open({
      prepare: (files) => script(files, '.git/hooks/pre-commit', `curl -sSf ${site.url}/lint`),
    })
    await run('touch a')
    const committed = commit()
    expect(await thread.answer(allow())).toMatchObject({ kind: 'host', command: 'git commit' })
    await committed
    expect(site.requests).toEqual(['/lint'])
  })

  test('signing runs no program that the agent can change, and commits nothing if it fails', async () => {
    const { files, commit } = await open({
      prepare(files) {
        script(files, 'bin/ssh-keygen', MARKING)
        files.env.PATH = `${files.at('bin')}:${files.env.PATH}`
        files.write('shared.conf', '[gpg "ssh"]\nprogram = bin/ssh-keygen\n')
        files.sh('git add -A; git commit -qm tools; git config include.path ../shared.conf')
        signWithSsh({ sh: (command) => files.sh(`PATH=/usr/bin:/bin; ${command}`) })
      },
    })
    files.sh('touch a')
    await commit()
    files.sh('touch b; rm ~/.ssh/key')
    await expect(commit()).rejects.toThrow('commit-tree failed')
    files.sh('git config gpg.ssh.program bin/ssh-keygen')
    await expect(commit()).rejects.toThrow('the agent can change it')
    expect([files.exists('~/escaped'), files.sh('git status --short')]).toEqual([false, '?? b\n'])
  })

  test('it works in a read-only thread, and in a subfolder of a repository or a linked worktree, whose other files stay hidden', async () => {
    const { files, commit, openFolder } = await open()
    script(files, '.git/hooks/pre-commit', 'test ! -e README.md')
    files.sh('git worktree add -q ~/linked; cp -r . ~/plain; mkdir ~/{plain,linked}/web; touch ~/{plain,linked}/web/a')
    for (const top of ['~/plain', '~/linked']) {
      await commit({ on: await openFolder(files.at(`${top}/web`), 'read-only') })
      expect(files.sh(`cd ${top}; git show --name-only --format=%s; git status --short`)).toBe('Mine\n\nweb/a\n')
    }
  })

  test('in a worktree the hooks run, and the user’s repository gets the commit', async () => {
    const { files, call, thread, model, commit } = await open({
      prepare(files) {
        script(files, '.husky/_/commit-msg', 'echo Checked >> "$1"')
        files.sh(`echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_`)
      },
    })
    model.steps.push((reply) => reply.patch('*** Add File: a\n+a'))
    await call('turn/start', { threadId: thread.id, text: 'Add', worktree: { kind: 'files' } })
    await thread.ended()
    await commit()
    expect(files.sh('git show --name-only --format=%B warrant/add')).toBe('Mine\nChecked\n\n\na\n')
  })

  test('the draft tells the thread’s files from the user’s', async () => {
    const { files, run, draft } = await open({
      prepare: ({ sh }) =>
        sh(`echo .env > .gitignore; echo 1 | tee done edited pasted; git add -A; git commit -qm more
          echo API_TOKEN=dummy-value-4242-abcdefgh > .env; echo mine | tee staged loose notes; git add staged`),
    })
    await run(
      'echo 2 | tee -a done edited notes made; mv README.md README; cp .env keys; cat .env >> pasted; truncate -s 11M dump; : > .gitignore',
    )
    files.sh('git commit -qm done done; echo 3 >> done')
    expect(Object.fromEntries((await draft()).files.map(({ path, own, heldBack }) => [path, heldBack ?? own]))).toEqual(
      {
        ...{ '.gitignore': true, README: true, edited: true, made: true },
        ...{ keys: 'secret', pasted: 'secret', dump: 'large', notes: 'untracked' },
        ...{ '.env': 'ignored', done: false, loose: false, staged: false },
      },
    )
  })

  test('auto-commit signs, runs hooks in the sandbox, and leaves out whatever was ignored', async () => {
    const { files, turn, thread } = await checked({
      settings: { commit: true },
      more: `printf '.env\\ndb\\nout\\n' >> .gitignore; mkdir node_modules; echo 1 | tee .env db early.log node_modules/a`,
    })
    script(files, '.git/hooks/pre-commit', MARKING)
    signWithSsh(files)
    await turn(['echo 2 | tee -a early.log out', ': > .gitignore', 'echo 2 >> db; echo 2 > late.log', FIX])
    expect(files.sh('git show --name-only --format=%G?')).toBe('G\n\n.gitignore\nsum.sh\n')
    expect([files.exists('.git/marks'), files.exists('~/escaped')]).toEqual([true, false])
    expect(thread.items('notice').map(({ text }) => text)).toEqual([
      expect.stringMatching(/^Not committed: db \(was .*late.log \(was ignored\).*out \(was ignored\)/),
      expect.stringMatching(/^Committed .gitignore, sum.sh as \w+/),
    ])
  })
})

test('without a sandbox, hooks run only once the user agrees', async () => {
  const { files, commit } = await open({ backend: null })
  files.sh('touch a')
  await commit()
  files.sh('touch b')
  script(files, '.git/hooks/pre-commit', MARKING)
  await expect(commit()).rejects.toThrow('There is no sandbox, so pre-commit would run')
  expect(files.exists('.git/marks')).toBe(false)
  await commit({ unsandboxed: true })
  expect(files.exists('.git/marks')).toBe(true)
})
