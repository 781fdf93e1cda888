import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { keysInMemory } from '../src/main/config/keys.ts'
import { endpointFor } from '../src/main/models/endpoint.ts'
import type { ModelEvent } from '../src/main/models/model.ts'
import { openModel } from '../src/main/models/open-model.ts'
import { startModel } from './model-server.ts'

export const APIS = ['responses', 'chat', 'anthropic']

const parameters = { type: 'object', properties: { input: { type: 'string' } } }
const tools = [
  { name: 'exec_command', description: 'Runs a command.', parameters, takesText: false },
  { name: 'apply_patch', description: 'Edits files.', parameters, takesText: true },
]

export const user = (text) => ({ kind: 'message', role: 'user', source: 'user', text })
export const developer = (text) => ({ kind: 'message', role: 'developer', source: 'permissions', text })
export const foreign = (part) => ({ kind: 'output', origin: 'elsewhere', raw: { type: 'unheard of' }, part })
export const call = (callId, input = '{}', more = {}) =>
  foreign({ type: 'call', callId, name: 'exec_command', input, freeform: false, ...more })
export const result = (callId, text = 'ok', more = {}) => ({ kind: 'result', callId, text, ...more })

export function temporaryFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), 'warrant-models-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

/** A scripted server that is closed when the test ends, which must not have made it refuse anything. */
export async function serve(script = [], { refuses = false, ...options } = {}) {
  const server = await startModel(script, options)
  onTestFinished(() => {
    server.close()
    expect(server.errors).toEqual([])
    if (!refuses) expect(server.refusals).toEqual([])
  })
  return server
}

/** A real adapter before a scripted server. `table` and `config` are as in config.toml. */
export async function converse(api, script = [], options = {}) {
  const { name = 'test-model', table = {}, config = {}, environment = {}, history, ...serverOptions } = options
  const server = await serve(script, { api, ...serverOptions })
  const providers = { test: { base_url: server.url, wire_api: api, ...table } }
  const settings = { model: name, model_provider: 'test', model_providers: providers, ...config }
  const open = () => openModel(endpointFor(settings, { environment, keys: keysInMemory() }, null, {}))

  const talk = {
    server,
    open,
    model: await open(),
    history: history ?? [developer('<permissions>All.</permissions>'), user('Do the task.')],
    images: temporaryFolder(),
    body: (n = -1) => server.requests.at(n).body,
    window: () => talk.model.window(new AbortController().signal),
    stream(changes = {}, signal = new AbortController().signal) {
      const { history, images } = talk
      return talk.model.stream(
        { instructions: 'Be brief.', tools, history, cacheKey: 'key', images, ...changes },
        signal,
      )
    },
    /** One step as the loop takes it: outputs join the history, and each call gets a result. */
    async step(changes = {}) {
      const events: ModelEvent[] = []
      let error
      try {
        for await (const event of talk.stream(changes)) events.push(event)
      } catch (thrown) {
        error = thrown
      }
      const outputs = events.flatMap((event) => (event.type === 'output' ? event.output : []))
      const parts = outputs.map(({ part }) => part)
      const calls = parts.filter((part) => part.type === 'call')
      talk.history.push(...outputs, ...calls.map(({ callId, input }) => result(callId, `ran ${input}`)))
      return { events, parts, error, ...(!error && events.at(-1)) }
    },
  }
  return talk
}
