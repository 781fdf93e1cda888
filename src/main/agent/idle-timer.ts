import { ModelError } from '../models/errors.ts'
import type { Model, ModelEvent, ModelRequest } from '../models/model.ts'

/** The model's stream, given up when it falls silent. No SDK's own timeout fires once the headers are in. */
export async function* streamWithIdleTimer(
  model: Model,
  request: ModelRequest,
  signal: AbortSignal,
): AsyncIterable<ModelEvent> {
  const watch = new AbortController()
  const silent = (): void =>
    watch.abort(new ModelError('transient', `The model sent nothing for ${model.idleTimeoutMs / 1000} s.`))
  const timer = setTimeout(silent, model.idleTimeoutMs)
  try {
    for await (const event of model.stream(request, AbortSignal.any([signal, watch.signal]))) {
      timer.refresh()
      yield event
    }
  } finally {
    clearTimeout(timer)
  }
}
