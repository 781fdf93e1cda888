import { expect, test } from 'vitest'
import { repositoryWith } from './project.test.fixture.ts'
import { canPublish, publish as publishWith } from './publish.ts'

const gh = `#!/bin/sh
if [ -e ~/asked ]; then printf 'a pull request already exists:\\nhttps://example.invalid/pull/1\\n' >&2; exit 1; fi
{ printf '%s\\n' "$@"; cat; } > ~/asked
echo https://example.invalid/pull/1
`

test("a thread's branch is pushed and gets one pull request, but never with the user's uncommitted work", async () => {
  const place = repositoryWith({ '.gitignore': 'bin\n' })
  const { env, project, sh, start, inside, read, at } = place
  const checkout = { root: project, env: { ...env, PATH: `${at('bin')}:${at('~/bin')}:${env['PATH']}` } }
  place.write('bin/gh', '#!/bin/sh\nexit 9\n', 0o755)
  expect(await canPublish({ root: project, env: { ...env, PATH: at('bin') } })).toEqual({ remote: null, gh: false })
  place.write('~/bin/gh', gh, 0o755)
  place.write('.git/hooks/pre-push', '#!/bin/sh\necho $1 $(cut -d" " -f3) >> ~/hook\n', 0o755)
  sh('git init -q --bare ~/remote.git; git remote add origin ~/remote.git')
  expect(await canPublish(checkout)).toEqual({ remote: 'origin', gh: true })

  // That these run in the sandbox is tested with the engine.
  const programs = {
    prepare: async ({ argv, cwd }) => ({ launch: { argv, cwd, env }, obstacle: () => null, release() {} }),
  }
  const publish = (...args) => place.writing((writer) => publishWith(...args, writer, programs))
  const worktree = await start()
  const text = { title: '--web $(touch x) "quoted"', body: 'Two\n`lines`' }
  await expect(publish(checkout, worktree, text)).rejects.toThrow('nothing to publish')
  for (const content of ['one', 'two']) {
    inside(worktree, `echo ${content} > file`)
    expect(await publish(checkout, worktree, text)).toBe('https://example.invalid/pull/1')
    expect(sh('git -C ~/remote.git show warrant/task:file')).toBe(`${content}\n`)
  }
  expect(read('~/asked')).toBe(
    `pr\ncreate\n--base=main\n--head=warrant/task\n--title=${text.title}\n--body-file=-\n${text.body}`,
  )

  place.write('draft', 'private')
  const carrying = await start('carrying')
  inside(carrying, 'echo work > file')
  await publish(checkout, carrying, text)
  expect(sh('git -C ~/remote.git ls-tree --name-only warrant/carrying draft file')).toBe('file\n')
  inside(carrying, 'echo more >> draft')
  await expect(publish(checkout, carrying, text)).rejects.toThrow('your uncommitted work in draft')
  inside(carrying, 'git add draft; git commit -qm draft')
  await expect(publish(checkout, carrying, text)).rejects.toThrow('had not committed')
  expect(read('~/hook')).toBe(
    ['task', 'task', 'carrying'].map((name) => `origin refs/heads/warrant/${name}\n`).join(''),
  )
})
