import type { Exchange } from '../store/history.ts'

const SAID = { message: 'assistant', reasoning: 'reasoning', search: 'web search' }

export function labelOf(entry: Exchange): string {
  switch (entry.kind) {
    case 'message':
      return entry.source === 'note' || entry.source === 'summary' ? entry.source : entry.role
    case 'output':
      return entry.part.type === 'call' ? `call ${entry.part.name}` : SAID[entry.part.type]
    case 'result':
      return entry.image ? 'result with image' : 'result'
  }
}
