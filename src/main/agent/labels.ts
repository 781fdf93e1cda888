import type { Exchange } from '../store/history.ts'

export function labelOf(entry: Exchange): string {
  switch (entry.kind) {
    case 'message':
      return entry.source === 'note' || entry.source === 'summary' ? entry.source : entry.role
    case 'output':
      return entry.part.type === 'call'
        ? `call ${entry.part.name}`
        : entry.part.type === 'message'
          ? 'assistant'
          : 'reasoning'
    case 'result':
      return entry.image ? 'result with image' : 'result'
  }
}
