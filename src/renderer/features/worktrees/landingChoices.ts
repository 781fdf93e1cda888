import * as z from 'zod'
import type { ThreadId } from '../../../shared/ids.ts'
import { LandMethod } from '../../../shared/worktrees.ts'
import { watchApp } from '../../state/appState.ts'
import { keptValues } from '../../state/kept.ts'

const Chosen = z.object({ method: LandMethod, message: z.string(), pullRequest: z.string() }).partial()

/** These outlast the dialog: a conflict or a failed check sends the user away and back. */
const choices = keptValues('landing', Chosen, {})

// Once the work is home its message is spent, and the next landing gets a draft of its own.
watchApp((now, before) => {
  for (const { id, worktree } of now.threads) {
    if (worktree?.landed && before.threads.find((thread) => thread.id === id)?.worktree?.landed === null)
      choices.set(id, { pullRequest: choices.get(id).pullRequest })
  }
})

export function useLandingChoices(threadId: ThreadId) {
  const chosen = choices.useValue(threadId, (all) => all)
  const choose = (changes: z.infer<typeof Chosen>) => choices.set(threadId, { ...choices.get(threadId), ...changes })
  return { chosen, choose }
}
