import { expect, test } from 'vitest'
import { allow, deny, openProject } from './app.ts'

const has = (text) => expect.stringContaining(text)
/** One response with all these calls. */
const calls =
  (...all) =>
  (reply) =>
    all.forEach(([tool, args]) => reply.call(tool, args))
const write = (file_path, content = 'new') => ['write_file', { file_path, content }]
const replace = (file_path, old_string, new_string) => ['edit_file', { file_path, old_string, new_string }]
const read = (path, more = {}) => ['read_file', { path, ...more }]

test('each family is offered and told of its own edit tools', async () => {
  const { files, turn, newThread } = await openProject()
  const offered = async () => {
    const [{ tools, body }] = (await turn([], { on: await newThread() })).requests
    return [tools.filter((name) => /patch|edit_|write_file/.test(name)), /Edit with (.*?),/.exec(body.instructions)[1]]
  }
  expect(await offered()).toEqual([['edit_file', 'write_file'], 'edit_file or write_file'])
  files.write('~/.warrant/config.toml', files.read('~/.warrant/config.toml').replace('test-model', 'openai/gpt-5.5'))
  expect(await offered()).toEqual([['apply_patch'], 'apply_patch'])
})

test('a file is replaced whole only once the model has read or made it as it is now', async () => {
  const { files, turn } = await openProject()
  for (const name of ['unread', 'half', 'halves', 'changed', 'edited', 'shown']) files.write(name, 'one\ntwo\n')
  files.write('wide', 'x'.repeat(5000))
  await turn([
    calls(
      read('wide'),
      read('half', { end_line: 1 }),
      read('halves', { start_line: 2 }),
      read('halves', { end_line: 1 }),
      read('changed'),
      read('edited'),
      replace('edited', 'one', '1'),
      replace('made', '', 'first'),
      ['exec_command', { cmd: 'cat shown; seq 3 > counted' }],
    ),
  ])
  files.write('changed', 'one\n')
  const [refused, known] = [
    ['unread', 'half', 'changed', 'wide'],
    ['halves', 'edited', 'made', 'shown', 'counted'],
  ]
  const { outputs } = await turn([calls(...[...refused, ...known].map((name) => write(name)))])
  expect(outputs).toEqual([...refused.map(() => has('not read all of it')), ...known.map(() => has('Applied'))])
  expect(['unread', 'halves'].map((name) => files.read(name))).toEqual(['one\ntwo\n', 'new'])
})

test('what edit_file and write_file did is undone to the byte, and redone', async () => {
  const { files, turn, call } = await openProject()
  const before = ['\ufeffone\r\ntwo', 'old\r\n']
  for (const [n, name] of ['edited', 'written'].entries()) files.write(name, before[n])
  const { id } = await turn([calls(replace('edited', 'two', '2'), read('written'), write('written'), write('a/made'))])
  const state = () => [files.read('edited'), files.read('written'), files.exists('a/made')]
  await call('undo/apply', { action: 'undo', turnId: id, picked: [] })
  expect(state()).toEqual([...before, false])
  await call('undo/apply', { action: 'redo', turnId: id, picked: [] })
  expect(state()).toEqual(['\ufeffone\r\n2', 'new', true])
})

test('every way to edit asks alike, keeps secret values, and skips the commands behind it when it fails', async () => {
  const { files, thread, turn } = await openProject({ mode: 'ask' })
  const value = 'sk-live-4f9a8b7c6d5e4f3a2b1c'
  files.write('.gitignore', '.env\n')
  files.write('app/.env', `API_KEY=${value}\n`)
  const patch = '*** Begin Patch\n*** Update File: .env\n+A=1\n*** End of File\n*** End Patch'
  const ended = turn([
    calls(read('app/.env')),
    (reply, { outputs }) =>
      calls(
        write('app/.env', `PORT=1\n${/API_KEY=\w+/.exec(outputs[0])[0]}\n`),
        replace('app/.env', 'API_KEY', 'KEY'),
        ['exec_command', { cmd: `cd app && apply_patch <<'EOF'\n${patch}\nEOF\ngrep -c = .env` }],
        write('denied'),
        ['exec_command', { cmd: 'touch ran' }],
        read('app/.emv', { bogus: 1 }),
      )(reply),
    calls(read('README.md', { bogus: 1 }), ['exec_command', { cmd: 'touch ran', dry_run: true }]),
  ])
  const asked = []
  for (const decision of [allow(), allow(), allow(), allow(), deny()]) asked.push(await thread.answer(decision))
  expect((await ended).outputs.slice(3)).toEqual([
    'Applied:\nupdate app/.env\nProcess exited with code 0\nOutput:\n3\n',
    has('denied by the user'),
    has('skipped, because an edit before it'),
    has('Did you mean app/.env?'),
    has('[Ignored: bogus. read_file takes {path, start_line?, end_line?}.]'),
    has('nothing ran: unknown: dry_run. exec_command takes {cmd,'),
  ])
  expect(asked.map(({ kind }) => kind)).toEqual(['patch', 'patch', 'patch', 'command', 'patch'])
  expect([files.read('app/.env'), files.exists('ran')]).toEqual([`PORT=1\nKEY=${value}\nA=1\n`, false])
  expect(thread.items('file_change')).toHaveLength(3)
  expect(JSON.stringify(thread.view.state.items)).not.toContain(value)
})
