export interface LocalOptions {
  preset: 'ollama' | 'lmstudio' | 'llamacpp'
  /** Null keeps it to itself. */
  context: number | null
  thinks?: boolean
}

type Route = (body: { model?: string }) => [status: number, body: object]

/** The pages by which a local server is known. It has one model, "test-model", which is not loaded at first. */
export function localRoutes({ preset, context, thinks }: LocalOptions): Record<string, Route> {
  let loaded = false
  const load: Route = ({ model }) => {
    if (model !== 'test-model') return [404, { error: `model '${model}' not found` }]
    loaded = context !== null
    return [200, {}]
  }
  switch (preset) {
    case 'llamacpp':
      return {
        'GET /v1/models': () => [200, { data: [{ id: 'test-model', owned_by: 'llamacpp', meta: { n_ctx: context } }] }],
      }
    case 'ollama':
      return {
        'GET /api/ps': () => [200, { models: loaded ? [{ name: 'test-model:latest', context_length: context }] : [] }],
        'POST /api/show': () => [200, { capabilities: ['completion', 'tools', ...(thinks ? ['thinking'] : [])] }],
        'POST /api/generate': load,
      }
    case 'lmstudio':
      return {
        'GET /api/v1/models': () => {
          const instances = loaded ? [{ id: 'test-model', config: { context_length: context } }] : []
          return [200, { models: [{ key: 'test-model', max_context_length: 262_144, loaded_instances: instances }] }]
        },
        'POST /api/v1/models/load': load,
      }
  }
}
