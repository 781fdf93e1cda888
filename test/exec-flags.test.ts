import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { itemEvent } from '../src/main/cli/exec-events.ts'
import { progressOf } from '../src/main/cli/exec-progress.ts'
import { readOutputSchema } from '../src/main/cli/exec-schema.ts'
import { connectModel } from './app.ts'
import { BIN, runCli } from './cli.ts'
import { scratch } from './scratch.ts'
import { page, startSite } from './web-site.ts'

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
)
const SCHEMA = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'], additionalProperties: false }

async function project(provider = '') {
  const files = scratch()
  return { files, model: await connectModel(files, '', provider) }
}

test('images, piped input and a schema reach the model, and only an answer that fits is printed', async () => {
  const { files, model } = await project('hosted_web_search = true')
  for (const name of ['a.png', 'b.png', 'c,d.png']) files.write(name, PNG)
  files.write('shape.json', JSON.stringify(SCHEMA))
  const docs = { url: 'https://docs.example/a', title: 'Docs' }
  model.steps.push((reply) => {
    reply.say('I will look.')
    reply.search('the count', [docs])
    reply.cite('{"n": 3}', [docs])
  })
  const flags = ['--output-schema', 'shape.json', '-o', 'answer', '--skip-git-repo-check']
  const run = await runCli(files, ['exec', '-i', 'a.png,b.png', '--image', 'c,d.png', ...flags, 'Count.'], {
    input: 'a log\n',
  })
  expect([run.code, run.stdout]).toEqual([0, '{"n": 3}\n'])
  expect(run.stderr).toMatch(
    /I will look\.\nsearch the web for the count[^]*sources:\n {2}Docs <https:\/\/docs.example\/a>/,
  )
  const [{ body, text }] = model.requests
  expect(text).toContain('Count.\n\n<stdin>\na log\n</stdin>')
  expect(JSON.stringify(body).split(PNG.toString('base64'))).toHaveLength(4)
  expect(body.text.format.schema).toEqual(SCHEMA)

  model.steps.push((reply) => reply.say('{"n": "three"}'))
  const { code, events } = await runCli(files, ['exec', '--json', ...flags, 'resume', '--last', 'Again.'])
  expect([code, events.at(-1).error.message, files.read('answer')]).toEqual([
    1,
    'The answer does not fit shape.json: /n must be integer.',
    '{"n": 3}',
  ])
})

test('a schema is read as people save it, and a faulty one is named with its line', async () => {
  const files = scratch()
  const read = (content) => (files.write('s.json', content), readOutputSchema(files.at('s.json')))
  const saved = `\ufeff{\r\n// Mine\r\n"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"enum": [{"é": 1}]}],\r\n}`
  const { misfit } = await read(Buffer.from(saved, 'utf16le'))
  expect(['[{"é": 1}]', '[2]', 'Sure!'].map(misfit)).toEqual([
    null,
    expect.stringMatching(/^\/0 must be/),
    'it is not JSON',
  ])
  for (const [content, cause] of [
    ['{\n"type": "object"\n"required": []}', /line 3: comma expected/],
    ['{"properties": {\n"n": {\n"type": "int"}}}', /line 3: \/properties\/n\/type must be .*"integer"/],
    ['\n[]', /line 2: a JSON Schema is an object/],
    ['', /line 1: a JSON Schema is an object/],
    ['{"$ref": "#/$defs/gone"}', /s\.json: can't resolve reference/],
  ])
    await expect(read(content)).rejects.toThrow(cause)
})

test.for([
  [['exec', '-i', 'README.md', 'Go.'], /README.md is not a PNG/],
  [['exec', '--output-schema', 'gone.json', 'Go.'], /Cannot read gone.json: no such file/],
  [['nowhere'], /no command or folder "nowhere"/],
])('warrant %j is wrong usage', async ([args, cause]) => {
  expect(await runCli(scratch(), args)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) })
})

test('input that stays open and silent holds nothing up, and the flags of the model and its limits hold', async () => {
  const { files, model } = await project()
  model.steps.push((reply) => reply.patch('*** Add File: new\n+x'))
  const flags = ['--api', 'chat', '-m', 'other', '--context-window', '50000', '--max-steps', '1', '-s', 'read-only']
  const child = spawn(process.execPath, [BIN, 'exec', ...flags, 'Go.'], { cwd: files.project, env: files.env })
  expect(await once(child, 'close')).toEqual([1, null])
  expect(model.requests).toMatchObject([{ api: 'chat', body: { model: 'other' }, prompt: 'Go.' }])
  expect(files.exists('new')).toBe(false)
  expect(JSON.parse((await runCli(files, ['threads', '--json'])).stdout)).toMatchObject({ state: 'paused' })
})

test.runIf(process.platform === 'linux')('a pipeline is waited for, however slow its first command is', async () => {
  const { files, model } = await project()
  const pipeline = '{ until grep -qs "to its end" said; do sleep 0.05; done; echo late; } | "$0" "$1" exec Go. 2> said'
  await once(spawn('sh', ['-c', pipeline, process.execPath, BIN], { cwd: files.project, env: files.env }), 'close')
  expect(model.requests[0].text).toContain('Go.\n\n<stdin>\nlate\n</stdin>')
})

test('a thread in a worktree leaves the folder alone, and is resumed, listed and undone from it', async () => {
  const { files, model } = await project()
  files.write('app/draft', 'Uncommitted.\n')
  model.steps.push((reply) => reply.exec('cp draft first'))
  const run = await runCli(files, ['exec', '--json', '--worktree', '-C', 'app', 'Copy the draft.'])
  const [{ thread_id: id, worktree }] = run.events
  expect(run.stderr).toContain(`worktree ${worktree.path} on branch ${worktree.branch}`)

  model.steps.push((reply) => reply.exec('cp first second'))
  expect((await runCli(files, ['exec', 'resume', '--last', 'Again.'])).code).toBe(0)
  const made = () => ['app/first', `${worktree.path}/app/first`, `${worktree.path}/app/second`].map(files.exists)
  expect(made()).toEqual([false, true, true])
  await runCli(files, ['undo', '--last'], { cwd: worktree.path })
  expect(made()).toEqual([false, true, false])

  const { stdout } = await runCli(files, ['threads', '-C', 'app'])
  expect(stdout.split('\n')[1]).toMatch(new RegExp(`^${id} +\\d{4}-.* completed .* project +Copy the draft`))
  expect(stdout).toContain(`[${worktree.branch}]`)
})

test("a fetched page and a child agent are printed as items, and the child's own items are not", async () => {
  const { files, model } = await project()
  const site = await startSite({ '/': page('text/html', '<title>Guide</title><h1>Install</h1>') })
  model.steps.push(
    (reply) => reply.call('web_fetch', { url: site.url }),
    (reply) => reply.call('spawn_agent', { role: 'explorer', task: 'Look around.' }),
    (reply) => reply.say('The child speaks.'),
  )
  const { events } = await runCli(files, ['exec', '--json', '-s', 'danger-full-access', 'Go.'])
  expect(model.requests[1].outputs[0]).toContain('# Install')
  expect(events.filter(({ type }) => type === 'item.completed').map(({ item }) => item)).toMatchObject([
    { type: 'web_fetch', title: 'Guide', status: 'completed' },
    { type: 'child_agent', answer: 'The child speaks.' },
    { type: 'agent_message', text: 'Done.' },
  ])
})

test("a call of an MCP tool is printed in Codex's shape, and as a line", () => {
  const body = {
    type: 'mcp_tool_call',
    server: 'docs',
    tool: 'find',
    arguments: '{\n  "q": 1\n}',
    result: 'Found.\nMore.',
  }
  const as = (status) => ({ id: 'i', status, body: { ...body, outcomeUnknown: status === 'interrupted' } })
  expect(['in_progress', 'completed', 'interrupted'].map((status) => itemEvent(as(status)).item)).toMatchObject([
    { server: 'docs', tool: 'find', arguments: { q: 1 }, status: 'in_progress', result: null, error: null },
    { status: 'completed', result: { content: [{ type: 'text', text: body.result }] } },
    { status: 'failed', error: { message: body.result }, outcome_unknown: true },
  ])
  expect(['in_progress', 'completed'].map((status) => progressOf(as(status)))).toEqual([
    'call docs.find { "q": 1 }',
    '  completed: docs.find Found.',
  ])
})

test('warrant FOLDER starts the desktop app on that folder', async () => {
  const files = scratch()
  files.write('~/electron', '#!/bin/sh\necho "$@"', 0o755)
  const env = { DISPLAY: ':none', WARRANT_ELECTRON: files.at('~/electron') }
  expect((await runCli(files, ['project'], { cwd: '..', env })).stdout).toContain(`=${files.project}\n`)
})

test('--help explains every flag that the manual names', async () => {
  const { stdout } = await runCli(scratch(), ['exec', '--help'])
  const manual = readFileSync(new URL('../docs/command-line.md', import.meta.url), 'utf8')
  const options = /^\| Option[^]*?\n\n/m.exec(manual)[0]
  const flagsIn = (text) => new Set(text.match(/(?<=[ `])--[a-z-]{2,}/g))
  expect(flagsIn(stdout.replace(/ -h, --help.*/, ''))).toEqual(flagsIn(options.replaceAll(/ -{3,}/g, '')))
})
