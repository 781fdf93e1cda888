import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { relocated } from '../src/main/worktrees/relocate.ts'
import { openParallel } from './parallel.ts'

test.each([
  ['/my/app/src\n/my/app-two\n/else/my/app\n', '/new', '/new/src\n/my/app-two\n/else/my/app\n'],
  ['{"url":"file:///my/app"}', '/né w', '{"url":"file:///n%C3%A9%20w"}'],
  ['export VIRTUAL_ENV=/my/app/v\n', '/a $&', 'export VIRTUAL_ENV="/a $&/v"\n'],
  ['#!/my/app/v/py -E\nrun()', '/new', '#!/new/v/py -E\nrun()'],
  ['#!/my/app/v/py -E\nrun()', '/a b', `#!/bin/sh\n'''exec' "/a b/v/py" -E "$0" "$@"\n' '''\nrun()`],
])('%j names the folder %s once it is copied there', (text, to, expected) => {
  expect(relocated(Buffer.from(text), { from: '/my/app', to }).toString()).toBe(expected)
})

test('a worktree runs its own code with packages of its own, as does its fork, and again once restored', async () => {
  const { files, inWorktree, outputsOf, model, call, until, watchThread } = await openParallel({
    prepare: ({ env, project }) => void (env.PATH = `${project}/venv/bin:${env.PATH}`),
  })
  files.write('.gitignore', 'node_modules\n.env\n_version.py\n')
  files.write('lib/name', 'users\n')
  files.write('lib/_version.py', 'version\n')
  files.write('.env', 'PORT=1\n')
  files.write('node_modules/dep/name', 'dep\n')
  files.write('venv/.gitignore', '*\n')
  files.write('venv/pyvenv.cfg', '')
  files.write('venv/lib/python3/site-packages/app.pth', files.at('lib'))
  files.write('venv/bin/tool', `#!${files.at('venv/bin/python')}\ncat "$(cat venv/lib/*/*/app.pth)"/{name,_v*}`, 0o755)
  files.sh('ln -s ../lib node_modules/near && ln -s "$PWD/lib" node_modules/far && ln -s /bin/bash venv/bin/python')

  const thread = await inWorktree('Work', [
    'echo own > lib/name; echo more >> node_modules/dep/name; cat node_modules/{near,far,dep}/name; tool',
  ])
  expect(outputsOf('Work')[0]).toMatch(/Output:\nown\nown\ndep\nmore\nown\nversion\n$/)
  expect([files.read('node_modules/dep/name'), (await thread.ended()).receipt.changed]).toEqual(['dep\n', ['lib/name']])
  expect(model.requests[0].text).toMatch(
    /worktree.*warrant\/work.*Installed.*node_modules.*venv.*missing here: \W+env/s,
  )

  const inside = (each, name) => `${each.summary().worktree.path}/${name}`
  const turnId = (await thread.ended()).id
  const fork = await watchThread((await call('thread/fork', { turnId, at: 'after', rewind: null, text: null })).id)
  await fork.send()
  await until(() => fork.summary().worktree.state === 'ready')
  expect(readFileSync(inside(fork, 'node_modules/dep/name'), 'utf8')).toBe('dep\nmore\n')
  expect(readFileSync(inside(fork, 'venv/bin/tool'), 'utf8')).toContain(inside(fork, 'venv'))

  await call('thread/archive', { threadId: thread.id })
  expect(existsSync(`${inside(thread, '').slice(0, -1)}.kept/files/venv`)).toBe(false)
  await call('thread/unarchive', { threadId: thread.id })
  await expect.poll(() => existsSync(inside(thread, 'venv/bin/tool')), { timeout: 30_000 }).toBe(true)
})
