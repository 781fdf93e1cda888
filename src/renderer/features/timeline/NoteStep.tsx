import { StickyNote } from 'lucide-react'
import type { BodyOf } from '../../../shared/items.ts'
import { Step } from './Step.tsx'

export function NoteStep({ body: { scope, text } }: { body: BodyOf<'note'> }) {
  return (
    <Step
      label="Note"
      icon={<StickyNote className="soft" />}
      summary={<span className="soft clip">Noted: {text}</span>}
      aside={`for this ${scope}`}
      details={<p className="prose">{text}</p>}
    />
  )
}
