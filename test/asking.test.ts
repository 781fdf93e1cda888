import { expect, test } from 'vitest'
import { limits } from '../src/shared/limits.ts'
import { allow, deny, openProject } from './app.ts'

const remember = (text, scope) => (reply) => reply.call('remember', { text, scope })
const compact = async ({ call, thread, model }) => {
  model.steps.push((reply) => reply.say('A summary.'))
  await call('thread/compact', { threadId: thread.id })
  await thread.ended()
}

test('notes survive compaction, reach the project’s other threads, and follow the user’s edits', async () => {
  const opened = await openProject()
  const { turn, thread, newThread, call, until } = opened
  const other = await newThread()
  const agreed = thread.answer(allow())
  await turn([
    remember('Use tabs.', 'project'),
    remember('Skip the docs.', 'thread'),
    remember('x'.repeat(limits.notes), 'thread'),
  ])
  await agreed
  expect(thread.items('tool_error')).toMatchObject([{ message: expect.stringMatching(/may hold 8 KB/) }])
  await compact(opened)
  const { text } = (await turn([])).requests[0]
  expect([text.includes('Use tabs.'), text.includes('Skip the docs.'), text.includes('Noted.')]).toEqual([
    true,
    true,
    false,
  ])

  const [shared, own] = [null, thread.id].map((id) => thread.view.state.notes.find(({ threadId }) => threadId === id))
  await call('note/edit', { id: shared.id, text: 'Use spaces.' })
  await call('note/remove', { id: own.id })
  await until(() => other.view.state.notes[0].text === 'Use spaces.')
  const notesIn = async (on) => (await turn([], { on })).requests[0].text.match(/<notes>[^]*?<\/notes>/g).at(-1)
  for (const on of [other, thread]) expect(await notesIn(on)).toBe('<notes>\n- (the project) Use spaces.\n</notes>')
})

test('ask_user waits for an answer, and a headless run is told that there is none', async () => {
  const ask = (reply) => reply.call('ask_user', { question: 'Which?', choices: ['A', 'B'] })
  const { turn, thread, call } = await openProject()
  const asked = turn([ask, ask])
  await expect(
    call('approval/decide', { itemId: (await thread.question()).itemId, decision: allow() }),
  ).rejects.toThrow('Give an answer')
  expect(await thread.answer({ ...allow(), answer: 'Neither' })).toEqual({
    kind: 'question',
    question: 'Which?',
    choices: ['A', 'B'],
  })
  await thread.answer(deny())
  expect((await asked).outputs).toEqual(['The user answers: Neither', expect.stringContaining('no answer')])

  const headless = await openProject({ host: { attended: false } })
  expect((await headless.turn([ask])).outputs[0]).toContain('Nobody can answer')
})

test('plan mode changes nothing, even with full access, until the user approves; the edited plan survives compaction', async () => {
  const opened = await openProject({ mode: 'full-access' })
  const { turn, thread, call, files, model } = opened
  await call('thread/update', { threadId: thread.id, planning: true })
  const propose = (reply) => reply.call('propose_plan', { plan: 'Add a file.' })
  const add = (reply) => reply.patch('*** Add File: new.txt\n+x')
  const planned = turn([add, 'touch early', propose, add, propose, add, propose])
  await thread.answer(deny('Think again.'))
  await thread.question()
  expect(files.sh('git status --short')).toBe('')
  await thread.answer({ ...allow(), answer: 'Add one small file.' })

  expect((await planned).outputs).toEqual(
    [
      /read-only/,
      /Read-only file system/,
      /Think again/,
      /read-only/,
      /Plan mode is over/,
      /Applied/,
      /not in plan mode/,
    ].map((pattern) => expect.stringMatching(pattern)),
  )
  expect([thread.summary().planning, files.exists('new.txt')]).toEqual([false, true])
  await compact(opened)
  await turn([])
  expect(model.requests.at(-1).text).toContain('I approve this plan:\n\nAdd one small file.')
})
