import { expect, test } from 'vitest'
import { connectModel, escalated, openProject } from './app.ts'
import { runHere } from './cli.ts'
import { stored } from './mcp.test.fixture.ts'
import { scratch } from './scratch.ts'

test('an ephemeral run with Codex’s flags leaves no words and no thread, and can still be undone', async () => {
  const files = scratch()
  const model = await connectModel(files, 'sandbox_mode = "read-only"')
  files.write('notes.txt', 'mine\n')
  model.steps.push((reply) => reply.exec('rm notes.txt # xylophone'))
  const flags = ['--full-auto', '--ephemeral', '--color', 'never', '-c', 'model=other']
  const { code, stderr } = await runHere(files, ['-a', 'never', 'exec', ...flags, 'Play the xylophone.'])
  expect([code, model.requests[0].body.model, files.exists('notes.txt')]).toEqual([0, 'other', false])
  expect(stderr).toContain('warrant undo ')
  expect(stored(files)).not.toContain('xylophone')
  expect((await runHere(files, ['threads', '--json'])).stdout).toBe('')
  await runHere(files, ['undo', '--last'])
  expect(files.read('notes.txt')).toBe('mine\n')
  expect(await runHere(files, ['exec', '-p', 'gone', 'Go.'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no profile "gone"'),
  })
  files.write('own/p.config.toml', '')
  const exposed = await runHere(files, ['exec', '--full-auto', '-p', 'p', 'Go.'], {
    env: { CODEX_HOME: files.at('own') },
  })
  expect(exposed.stderr).toContain('The agent could change')
})

test('the window holds to settings that narrow, and a provider’s secret headers reach only the provider', async () => {
  const { turn, thread, call, files } = await openProject({
    config: 'approval_policy = "never"\nshell_environment_policy = { exclude = ["TEAM"], set = { OWN = "1" } }',
    provider: 'env_http_headers = { x-gate = "GATE" }',
    prepare: ({ env }) => Object.assign(env, { GATE: 'open-sesame', TEAM: 'blue' }),
  })
  const { outputs, requests, error } = await turn([
    'echo "<$GATE$TEAM$OWN>"',
    (reply) => reply.exec('true', escalated),
    (reply) => reply.httpError(403, { message: 'Not with open-sesame.' }),
  ])
  expect(outputs).toEqual([expect.stringContaining('<1>'), expect.stringContaining('ruled out by approval_policy')])
  expect([requests[0].headers['x-gate'], error]).toEqual(['open-sesame', expect.stringContaining('Not with [key].')])

  files.write('.codex/config.toml', 'features.multi_agent = false')
  const lifting = await turn([
    'echo > .codex/config.toml',
    'rm -r .codex; mv .codex aside',
    (reply) => reply.call('edit_file', { file_path: '.codex/config.toml', old_string: 'false', new_string: 'true' }),
  ])
  expect(lifting.outputs.slice(-3)).toEqual(Array(3).fill(expect.stringContaining('only the user can change it')))
  expect(files.read('.codex/config.toml')).toBe('features.multi_agent = false')

  files.write('.codex/config.toml', 'sandbox_mode = "read-only"')
  await turn(['touch made'])
  expect([files.exists('made'), thread.summary().mode]).toEqual([false, 'read-only'])
  await expect(call('thread/setMode', { threadId: thread.id, mode: 'auto' })).rejects.toThrow(
    'ruled out by sandbox_mode',
  )
})
