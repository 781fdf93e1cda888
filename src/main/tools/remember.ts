import * as z from 'zod'
import { NoteScope } from '../../shared/notes.ts'
import { defineTool, type Tool } from './tool.ts'

const schema = z.object({ text: z.string().trim().min(1), scope: NoteScope.default('thread') })

export const remember = (keep: (note: z.infer<typeof schema>) => void): Tool =>
  defineTool({
    name: 'remember',
    description: 'Keeps a short decision or fact that you will need later. The user can read and edit it.',
    schema,
    run(note) {
      keep(note)
      return Promise.resolve({ text: 'Noted.', shown: { body: { type: 'note', ...note }, status: 'completed' } })
    },
  })
