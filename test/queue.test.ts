import fs from 'node:fs'
import { expect, test } from 'vitest'
import { DEFAULT_CHECKS } from '../src/shared/evidence.ts'
import { openProject, startApp } from './app.ts'

test("a steering message joins the running turn at its next step, also after what would have been the model's last word", async () => {
  const { thread, turn, call } = await openProject()
  const steer = (text) => call('queue/add', { threadId: thread.id, when: 'steer', text })
  const { requests } = await turn([
    async (reply) => {
      reply.exec('echo result')
      await steer('First steer.')
    },
    async (reply) => {
      await steer('Second steer.')
      reply.say('Finished.')
    },
  ])
  expect(requests.map(({ prompt }) => prompt)).toEqual(['Do the task.', 'First steer.', 'Second steer.'])
  expect(requests[1].text).toMatch(/result[^]*First steer/)
  expect([thread.view.state.turns.length, thread.view.state.queue, thread.items('user_message').length]).toEqual([
    1,
    [],
    3,
  ])
})

test('queued messages can be edited and removed, and each gets a turn of its own, in order', async () => {
  const { model, thread, call, until } = await openProject()
  let edited
  model.steps.push(async (reply) => {
    for (const text of ['One.', 'Two.', 'Three.']) await call('queue/add', { threadId: thread.id, when: 'next', text })
    const [one, two] = thread.view.state.queue
    edited = { ...one, text: 'One, edited.' }
    await call('queue/edit', edited)
    await call('queue/remove', { id: two.id })
    reply.exec('true')
  })
  await thread.send('Start.')
  await until(() => thread.view.state.turns[2]?.status === 'completed')
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['Start.', 'Start.', 'One, edited.', 'Three.'])
  await expect(call('queue/edit', edited)).rejects.toThrow('already been sent')
})

test('an attachment that is taken off a queued message is not sent', async () => {
  const { model, thread, call, until } = await openProject()
  const threadId = thread.id
  const [kept, dropped] = await Promise.all(
    ['kept.txt', 'dropped.txt'].map((name) => call('attachment/add', { threadId, name, data: btoa(name) })),
  )
  model.steps.push(async (reply) => {
    await call('queue/add', { threadId, when: 'next', text: 'Look.', attachments: [kept.id, dropped.id] })
    await call('queue/edit', { ...thread.view.state.queue[0], attachments: [kept] })
    reply.say('Finished.')
  })
  await thread.send('Start.')
  await until(() => thread.view.state.turns[1]?.status === 'completed')
  expect(model.requests[1].prompt.match(/\w+\.txt/g)).toEqual(['kept.txt'])
})

test('after Stop or a restart the queue waits for the user, and a refusal does not lose a message', async () => {
  const { files, model, thread, turn, call, close } = await openProject()
  await turn([
    async () => {
      await call('queue/add', { threadId: thread.id, when: 'next', text: 'Later.' })
      await call('turn/stop', { threadId: thread.id })
    },
  ])
  await close()

  const restarted = await startApp(files)
  const again = await restarted.watchThread(thread.id)
  const send = () => restarted.call('queue/send', { id: again.view.state.queue[0].id })
  files.sh('mv ../project ../away')
  await expect(send()).rejects.toThrow('missing')
  fs.renameSync(files.at('../away'), files.project)
  await send()
  await again.ended()
  expect([model.requests.map(({ prompt }) => prompt), again.view.state.queue]).toEqual([['Do the task.', 'Later.'], []])
})

test('a message meant for a turn that has just ended starts a new one', async () => {
  const { model, thread, call } = await openProject()
  await call('queue/add', { threadId: thread.id, when: 'steer', text: 'Late.' })
  await thread.ended()
  expect(model.requests.map(({ prompt }) => prompt)).toEqual(['Late.'])
})

test("a steering message that a stopped turn never took does not slip in after the user's next message", async () => {
  const { thread, turn, call } = await openProject()
  await turn([
    async () => {
      await call('queue/add', { threadId: thread.id, when: 'steer', text: 'Old.' })
      await call('turn/stop', { threadId: thread.id })
    },
  ])
  expect(thread.view.state.queue).toMatchObject([{ when: 'next', text: 'Old.' }])
})

test('a steer that is sent while checks are run again after a stop gets the next turn', async () => {
  const { thread, turn, call, until, files, projectId } = await openProject()
  await call('project/setChecks', {
    projectId,
    checks: { ...DEFAULT_CHECKS, commands: ['until [ -e go ]; do sleep 0.01; done'] },
  })
  await turn([
    'echo more >> README.md',
    async () => {
      await call('queue/add', { threadId: thread.id, when: 'next', text: 'Held.' })
      await call('turn/stop', { threadId: thread.id })
    },
  ])
  await call('checks/run', { threadId: thread.id, what: 'again' })
  await call('queue/add', { threadId: thread.id, when: 'steer', text: 'Steer.' })
  files.write('go', '')
  await until(() => thread.items('user_message').length > 1)
  expect(thread.items('user_message')[1].text).toBe('Steer.')
})

test('a queued plan lets the turn’s commands finish, and waits while one would be ended by it', async () => {
  const { thread, turn, call, until, files } = await openProject()
  const threadId = thread.id
  const server = 'sleep 600'
  await turn([
    (reply) => reply.exec(server, { yield_time_ms: 1 }),
    async (reply) => {
      await call('queue/add', { threadId, when: 'plan', text: 'Plan it.' })
      reply.exec('echo whole > made')
    },
  ])
  await until(() => thread.items('notice').some(({ text }) => text.endsWith(`still running: ${server}`)))
  expect([files.read('made'), thread.summary().planning]).toEqual(['whole\n', false])
  const ended = (to) => call('thread/previewMode', { threadId, to })
  expect(await Promise.all([{ planning: true }, { mode: 'read-only' }, { mode: 'ask' }].map(ended))).toEqual([
    [server],
    [server],
    [],
  ])

  await call('terminal/close', { terminalId: thread.view.state.terminals[0].id })
  await call('queue/send', { id: thread.view.state.queue[0].id })
  expect([thread.summary().planning, thread.items('user_message').at(-1).text]).toEqual([true, 'Plan it.'])
})
