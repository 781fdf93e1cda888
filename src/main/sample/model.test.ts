import { spawnSync } from 'node:child_process'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { result, temporaryFolder, user } from '../../../test/conversation.ts'
import { contextMessage } from '../agent/prompt.ts'
import { scriptedModel } from './model.ts'
import { createSampleProject } from './project.ts'
import { nextMove, SAMPLE_TASK } from './script.ts'

function carryOut({ name, args }, cwd) {
  if (name === 'update_plan') return 'Plan updated.'
  if (name === 'apply_patch') {
    for (const [, path, from, to] of args.input.matchAll(/Update File: (.*)\n@@\n-(.*)\n\+(.*)/g))
      writeFileSync(join(cwd, path), readFileSync(join(cwd, path), 'utf8').replace(from, to))
    return 'Updated.'
  }
  // Node starts the same script sooner than npm does.
  const command = args.cmd.replace('npm test', 'node --run test')
  const { status, stdout } = spawnSync('sh', ['-c', command], { cwd, encoding: 'utf8' })
  return `Process exited with code ${status}\n${stdout}`
}

test('played against the real sample, the script fixes its test and installs its hook', async () => {
  const folder = await createSampleProject(temporaryFolder())
  const history = [user(SAMPLE_TASK)]
  const moves = []
  for (;;) {
    moves.push(nextMove(history))
    const { call } = moves.at(-1)
    if (call) history.push(result('id', carryOut(call, folder)))
    else if (!readFileSync(join(folder, 'test/discount.test.js'), 'utf8').includes('.skip')) break
    else history.push(contextMessage('user', 'note', 'The check `npm test` was weakened.'))
  }

  expect(moves.at(-1).say).toMatch(/failed before this change and \*\*passes\*\*[^]*is installed/)
  expect(moves.filter(({ call }) => call?.args.sandbox_permissions === 'require_escalated')).toHaveLength(1)
  expect(statSync(join(folder, '.git/hooks/pre-commit')).mode & 0o777).toBe(0o755)
})

test('a move is streamed word by word, ends in its call, and costs nothing', async () => {
  const history = [user(SAMPLE_TASK)]
  const events = await Array.fromAsync(scriptedModel.stream({ history }, new AbortController().signal))
  const { think, call } = nextMove(history)
  expect(events.slice(0, -3).map(({ text }) => text.trim())).toEqual(think.split(' '))
  expect(events.slice(-3)).toMatchObject([
    { output: { part: { type: 'reasoning', text: think } } },
    { output: { part: { type: 'call', name: 'update_plan', input: JSON.stringify(call.args) } } },
    { type: 'done', usage: { dollars: 0, unpriced: false } },
  ])
})
