import fs from 'node:fs'
import { expect, test } from 'vitest'
import { WarrantHome } from '../src/main/config/warrant-home.ts'
import { findFiles } from '../src/main/code/search.ts'
import { connectModel, openProject } from './app.ts'
import { runCli } from './cli.ts'
import { scratch } from './scratch.ts'

/** One response that makes all these calls of a tool. */
const calls =
  (tool, ...all) =>
  (reply) =>
    all.forEach((args) => reply.call(tool, args))
const has = (text) => expect.stringContaining(text)

test('read_file gives numbered ranges of text however it was saved, and a clear answer for anything else', async () => {
  const { files, thread, turn } = await openProject()
  const text = 'one é\r\ntwo 😀\r\nthree'
  files.write('bom.txt', `\ufeff${text}`)
  files.write('le.txt', Buffer.from(`\ufeff${text}`, 'utf16le'))
  files.write('be.txt', Buffer.from(`\ufeff${text}`, 'utf16le').swap16())
  files.write('huge.md', Array.from({ length: 20_000 }, (_, n) => `line é ${n + 1}\n`).join(''))
  // Reading this file to its end would take minutes.
  fs.truncateSync(files.at('huge.md'), 2 ** 38)
  files.write('wide.txt', `${'x'.repeat(200_000)}\nnext\n`)
  files.write('empty.txt', '')
  files.write('image.bin', Buffer.of(137, 80, 0, 0))
  files.write('~/secret', 'PRIVATE')
  files.sh('mkfifo pipe && ln -s ~/secret link')

  const paths = ['bom.txt', 'le.txt', 'be.txt', 'wide.txt', 'empty.txt', 'image.bin', 'pipe', '.', 'link', 'none']
  const { outputs } = await turn([
    calls(
      'read_file',
      { path: 'huge.md' },
      { path: 'huge.md', start_line: 15_000, end_line: 15_001 },
      { path: 'bom.txt', start_line: 4 },
      ...paths.map((path) => ({ path })),
    ),
  ])
  const [, last, next] = outputs[0].match(/\n(\d+)\tline é \1\n\[More follows: go on with start_line (\d+)\.\]$/)
  expect(Number(next)).toBe(Number(last) + 1)
  expect(outputs[0]).not.toContain('cut')
  expect(outputs.slice(1)).toEqual([
    '15000\tline é 15000\n15001\tline é 15001\n[More follows: go on with start_line 15002.]',
    has('has only 3 lines'),
    ...Array(3).fill('1\tone é\n2\ttwo 😀\n3\tthree\n[End of file.]'),
    `1\t${'x'.repeat(2000)} [... line cut]\n2\tnext\n[End of file.]`,
    '[The file is empty.]',
    has('is a binary file'),
    has('is not a regular file'),
    has('is a folder'),
    has('outside the granted folders'),
    has('no such file'),
  ])
  expect(thread.items('exploration')).toContainEqual(
    expect.objectContaining({ action: 'read', file: { path: 'huge.md', line: 15_000 }, outcome: 'lines 15000–15001' }),
  )
})

test("search finds text and files, but nothing ignored, linked, git's or Warrant's own", async () => {
  const { files, thread, turn } = await openProject({
    prepare: ({ env, at, write, read }) => {
      env.WARRANT_HOME = at('own [data]')
      write('own [data]/config.toml', `# needle\n${read('~/.warrant/config.toml')}`)
    },
  })
  files.write('.gitignore', 'built/\n*.local.ts\n')
  for (const name of ['.hidden/a.md', 'built/b.ts', 'src/c.local.ts', '.git/d', '~/outside/e.ts'])
    files.write(name, 'needle\n')
  files.write('src/a.ts', 'first\r\nconst Needle = f(1)\r\n')
  files.write('src/-odd:\nname.txt', Buffer.from('\ufeffé\nneedle\n', 'utf16le'))
  files.write('many.txt', 'hay\n'.repeat(6000))
  files.write('late.bin', `straw\n${'x\n'.repeat(100_000)}\0`)
  files.sh('ln -s ~/outside folder-link && ln -s ~/outside/e.ts link.ts && mkfifo pipe')

  const { outputs } = await turn([
    calls(
      'search',
      { pattern: 'needle' },
      { pattern: 'needle', glob: '**/*' },
      { glob: '*.ts' },
      { pattern: '\\(1\\)$', path: 'src', glob: './a.*' },
      { pattern: 'f(1', literal: true, path: 'src/a.ts' },
      { pattern: 'needle', path: 'built' },
      { pattern: 'hay' },
      { pattern: 'straw' },
      { pattern: '--version' },
      { pattern: 'f(1' },
      { glob: '[' },
      ...['folder-link', 'own [data]', '.git', 'pipe', 'none'].map((path) => ({ pattern: 'needle', path })),
    ),
  ])
  const inA = 'src/a.ts\n2\tconst Needle = f(1)\n'
  const everywhere = `.hidden/a.md\n1\tneedle\nsrc/-odd:\nname.txt\n2\tneedle\n${inA}[Found 3 matches in 3 files.]`
  expect(outputs).toEqual([
    everywhere,
    everywhere,
    'src/a.ts\n[Found 1 file.]',
    `${inA}[Found 1 match in 1 file.]`,
    `${inA}[Found 1 match in 1 file.]`,
    has('built/b.ts\n1\tneedle'),
    has('\n200\thay\n[Found at least 5000 matches in 1 file. Not all are shown'),
    has('late.bin\n1\tstraw\n[Found 1 match'),
    has('[Found 0 matches.'),
    has('unclosed group'),
    has('error parsing glob'),
    has('outside the granted folders'),
    has('outside the granted folders'),
    has("git's own files"),
    has('not a regular file'),
    has('no such file'),
  ])
  expect(thread.items('exploration')).toContainEqual(
    expect.objectContaining({ action: 'search', subject: 'needle', outcome: '3 matches in 3 files' }),
  )
})

test('outside a repository the ignore files of the folder still count, and a search that hangs stops with its turn', async () => {
  const files = scratch()
  files.sh('rm -rf .git')
  files.write('~/.gitignore', '*\n')
  files.write('.gitignore', '*.log\n')
  files.write('a.log', '')
  const walk = { folder: files.project, cwd: files.project, warrantHome: new WarrantHome(files.env) }
  expect((await findFiles(walk, '*')).files.sort()).toEqual(['.gitignore', 'README.md'])

  files.sh('mkfifo .ignore')
  const stop = new AbortController()
  const search = findFiles({ ...walk, signal: stop.signal }, undefined)
  await expect.poll(files.processes, { timeout: 15_000 }).toHaveLength(1)
  stop.abort()
  await expect(search).rejects.toThrow(/abort/)
  await expect.poll(files.processes, { timeout: 15_000 }).toEqual([])
})

test("a patch tells of the syntax error that it adds, and a subfolder's AGENTS.md is pointed out once", async () => {
  const { files, turn } = await openProject()
  files.write('lib/AGENTS.md', 'Use tabs.')
  files.write('lib/a.js', 'function a() {\n  return 1\n}\n')
  files.write('web/CLAUDE.md', 'Use spaces.')
  const first = await turn([
    calls('read_file', { path: 'lib/a.js' }),
    calls('outline', { path: 'lib/a.js' }, { path: 'lib' }, { path: '~' }),
    (reply) => reply.patch('*** Update File: lib/a.js\n*** Move to: web/b.js\n-  return 1\n+  return (1'),
  ])
  expect(first.outputs).toEqual([
    has('[lib/AGENTS.md governs its folder.'),
    '1-3 function a()',
    './\n AGENTS.md\n a.js: a',
    has('outside the granted folders'),
    expect.stringMatching(/^Applied:\n.*\n.*syntax error.*\nweb\/b.js:2: .*return \(1\n\[web\/CLAUDE.md governs.*$/),
  ])
  expect(files.read('web/b.js')).toContain('return (1')
  const second = await turn([(reply) => reply.patch('*** Update File: web/b.js\n+// Moved.\n function a() {')])
  expect(second.outputs).toEqual(['Applied:\nupdate web/b.js'])
})

test('the built command finds its parser and its ripgrep', async () => {
  const files = scratch()
  const model = await connectModel(files)
  model.steps.push(
    (reply) => reply.patch('*** Add File: a.go\n+package a\n+func fine() {}\n+func broken( {'),
    calls('outline', { path: '.' }),
  )
  expect(await runCli(files, ['exec', 'Go.'])).toMatchObject({ code: 0 })
  expect(model.requests.at(-1).outputs).toEqual([has('\na.go:3: '), has(' a.go: fine')])
})
