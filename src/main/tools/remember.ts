import * as z from 'zod'
import { NoteScope } from '../../shared/notes.ts'
import { Denial } from '../access/gate.ts'
import { defineTool, type Tool, completed } from './tool.ts'

const schema = z.object({ text: z.string().trim().min(1), scope: NoteScope.default('thread') })

const NOBODY_AGREED = 'Noted for this thread only: nobody is here to agree for the project.'

export type KeepNote = (note: z.infer<typeof schema>) => void

export const remember = (keep: KeepNote): Tool =>
  defineTool({
    name: 'remember',
    description:
      'Keeps a short decision or fact that you will need later. The user can read and edit it, and must agree to one for the project.',
    schema,
    async run({ text, scope }, { gate }) {
      // Every later thread would be told, whatever its mode, so no mode spares the question.
      const decision = scope === 'project' ? await gate.question({ kind: 'note', text }) : null
      if (decision?.verdict === 'deny')
        throw new Denial(`not kept: the user declined${decision.message ? `, and says: ${decision.message}` : '.'}`)
      const note = { text, scope: decision ? scope : 'thread' }
      keep(note)
      return completed(note.scope === scope ? 'Noted.' : NOBODY_AGREED, { type: 'note', ...note })
    },
  })
