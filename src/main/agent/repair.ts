import type { Exchange, RepairDegree } from '../store/history.ts'
import { imagesIn, textIn } from './budget.ts'
import { labelOf } from './labels.ts'
import { contextMessage } from './prompt.ts'

const IMAGES_REFUSED = '(The server did not accept the images, so you cannot see them.)'
const IMAGE_REFUSED = 'error: the server did not accept this image, so you cannot see it.'

const isCall = (entry: Exchange): boolean => entry.kind === 'output' && entry.part.type === 'call'

/** The history in a form that more servers take. */
export function repaired(history: readonly Exchange[], drops: RepairDegree): Exchange[] {
  return history.flatMap((entry): Exchange[] => {
    if (drops === 'calls' && (isCall(entry) || entry.kind === 'result')) {
      return [contextMessage('user', 'note', `Your earlier ${labelOf(entry)}, as data:\n${textIn(entry)}`)]
    }
    if (entry.kind === 'output') return entry.part.type === 'reasoning' ? [] : [{ ...entry, origin: '', raw: null }]
    if (imagesIn(entry) === 0 || drops === 'raw') return [entry]
    if (entry.kind === 'message') return [{ ...entry, images: [], text: `${entry.text}\n${IMAGES_REFUSED}` }]
    return [{ kind: 'result', callId: entry.callId, text: IMAGE_REFUSED }]
  })
}

/** What to try, in order, when a server refuses a request. `blamed` says that it named an item of the history. */
export function repairsFor(history: readonly Exchange[], origin: string, blamed: boolean): RepairDegree[] {
  const degrees: RepairDegree[] = []
  if (history.some((entry) => entry.kind === 'output' && entry.origin === origin)) degrees.push('raw')
  if (history.some((entry) => imagesIn(entry) > 0)) degrees.push('images')
  if (blamed && history.some(isCall)) degrees.push('calls')
  return degrees
}
