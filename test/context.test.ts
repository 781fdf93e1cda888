import { expect, test } from 'vitest'
import { openProject } from './app.ts'

test("every step's request is rebuilt as it was sent, across a compaction and a change of instructions", async () => {
  const { files, model, thread, turn, call } = await openProject({
    config: 'model_instructions_file = "mine.md"',
    prepare({ write }) {
      write('~/.warrant/mine.md', 'First instructions.')
      write('AGENTS.md', 'A rule.')
    },
  })
  const overflow = (reply) => reply.httpError(400, { code: 'context_length_exceeded', message: 'Too long.' })
  const read = (reply) => reply.call('read_file', { path: 'README.md' })
  await turn([read, read, overflow, (reply) => reply.say('A summary.'), read])
  files.write('~/.warrant/mine.md', 'Second instructions.')
  await turn([], { text: 'Again.' })

  const steps = (await call('context/steps', { threadId: thread.id, before: null })).toReversed()
  const sent = model.requests.filter(({ body }) => body.tools?.length)
  expect(steps.map(({ usage }) => usage?.inputTokens)).toEqual([100, 100, undefined, 100, 100, 100])
  for (const [index, { step }] of steps.entries()) {
    const { parts, tokens } = await call('context/read', { threadId: thread.id, step })
    const { instructions, tools, input } = sent[index].body
    const textOf = (item) => item.arguments ?? item.output ?? item.content[0].text
    expect(parts.map(({ section, label, text }) => (section === 'tools' ? label : text))).toEqual([
      instructions,
      ...tools.map(({ name }) => name),
      ...input.map(textOf),
    ])
    expect([...new Set(parts.map(({ section }) => section))]).toEqual([
      'instructions',
      'tools',
      'permissions',
      'project_instructions',
      'environment',
      'history',
    ])
    expect(parts.reduce((sum, part) => sum + part.tokens, 0)).toBe(tokens)
  }
  expect(await call('context/steps', { threadId: thread.id, before: steps[1].step })).toEqual([steps[0]])
})

test('the cached prefix ends where the server says', async () => {
  const { thread, turn, call } = await openProject()
  await turn([
    'seq 5000',
    (reply) => {
      reply.usage = { inputTokens: 10_000, cachedInputTokens: 5000, outputTokens: 1 }
      reply.say('Done.')
    },
  ])
  const [first, second] = await Promise.all([1, 2].map((step) => call('context/read', { threadId: thread.id, step })))
  expect([first.cachedParts, second.parts.slice(second.cachedParts).map(({ label }) => label)]).toEqual([0, ['result']])
  await expect(call('context/read', { threadId: thread.id, step: 9 })).rejects.toThrow('no step 9')
})
