import type { Handlers } from '../../shared/methods.ts'
import type { Engine } from './engine.ts'

export function desktopHandlers(_engine: Engine) {
  return {} satisfies Partial<Handlers>
}
