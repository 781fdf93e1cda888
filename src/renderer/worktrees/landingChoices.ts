import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { AppState } from '../../shared/events.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { LandMethod } from '../../shared/worktrees.ts'
import { watchApp } from '../connection/appState.ts'

interface Chosen {
  method?: LandMethod
  message?: string
  pullRequest?: string
}

/** These outlast the dialog and a reload: a conflict or a failed check sends the user away and back. */
const useChoices = create(persist((): Partial<Record<ThreadId, Chosen>> => ({}), { name: 'landings' }))

// Once the work is home its message is spent, and the next landing gets a draft of its own.
watchApp((now, before) => {
  for (const [threadId, chosen] of Object.entries(useChoices.getState())) {
    const landed = ({ threads }: AppState) => threads.find(({ id }) => id === threadId)?.worktree?.landed
    if (landed(now) && landed(before) === null)
      useChoices.setState({ [threadId]: { pullRequest: chosen?.pullRequest } })
  }
})

export function useLandingChoices(threadId: ThreadId) {
  const chosen = useChoices((all) => all[threadId])
  const choose = (changes: Chosen) => useChoices.setState((all) => ({ [threadId]: { ...all[threadId], ...changes } }))
  return { chosen, choose }
}
