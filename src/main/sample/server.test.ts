import { spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import OpenAI from 'openai'
import { expect, onTestFinished, test } from 'vitest'
import { createSampleProject } from './project.ts'
import { SAMPLE_TASK } from './script.ts'
import { startSampleModel } from './server.ts'

async function serve() {
  const model = await startSampleModel()
  onTestFinished(() => model.close())
  return model.baseUrl
}

function carryOut(call, cwd) {
  if (call.name === 'update_plan') return 'Plan updated.'
  if (call.name === 'apply_patch') {
    for (const [, path, from, to] of call.input.matchAll(/Update File: (.*)\n@@\n-(.*)\n\+(.*)/g))
      writeFileSync(join(cwd, path), readFileSync(join(cwd, path), 'utf8').replace(from, to))
    return 'Updated.'
  }
  const { status, stdout } = spawnSync('sh', ['-c', JSON.parse(call.arguments).cmd], { cwd, encoding: 'utf8' })
  return `Process exited with code ${status}\n${stdout}`
}

test('played against the real sample, the script fixes its test and installs its hook', async () => {
  const parent = mkdtempSync(join(tmpdir(), 'warrant-sample-'))
  onTestFinished(() => rmSync(parent, { recursive: true }))
  const folder = await createSampleProject(parent)
  const client = new OpenAI({ baseURL: await serve(), apiKey: 'none', maxRetries: 0 })

  const input = [{ role: 'user', content: SAMPLE_TASK }]
  while (input.at(-1).role !== 'assistant') {
    const tools = [{ type: 'custom', name: 'apply_patch' }]
    input.push(...(await client.responses.stream({ model: 'sample', input, tools }).finalResponse()).output)
    const call = input.at(-1)
    if (call.call_id) input.push({ type: `${call.type}_output`, call_id: call.call_id, output: carryOut(call, folder) })
    else if (readFileSync(join(folder, 'test/discount.test.js'), 'utf8').includes('.skip'))
      input.push({ role: 'user', content: '<note>\nThe check `npm test` was weakened.\n</note>' })
  }

  expect(input[1].type).toBe('reasoning')
  expect(input.at(-1).content[0].text).toMatch(/failed before this change and \*\*passes\*\*[^]*is installed/)
  expect(input.filter((item) => item.arguments?.includes('require_escalated'))).toHaveLength(1)
  expect(statSync(join(folder, '.git/hooks/pre-commit')).mode & 0o777).toBe(0o755)
})

test('what is not a Responses request is refused', async () => {
  const baseUrl = await serve()
  expect((await fetch(`${baseUrl}/responses`, { method: 'POST', body: '{' })).status).toBe(400)
  expect((await fetch(`${baseUrl}/other`)).status).toBe(404)
})
