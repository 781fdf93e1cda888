import type { Handlers } from '../../shared/methods.ts'
import type { Engine } from './engine.ts'

export function mcpHandlers(_engine: Engine) {
  return {} satisfies Partial<Handlers>
}
