import { useState } from 'react'
import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'

export const useLatestProblem = create<string | null>(() => null)

export function showProblem(message: string | null): void {
  useLatestProblem.setState(message, true)
}

/** For an action that has no form of its own to show a failure at. */
export function attempt(action: Promise<unknown>): void {
  action.catch((error: unknown) => showProblem(messageOf(error)))
}

/** For an action whose failure is shown where the user asked for it. */
export function useAction() {
  const [busy, setBusy] = useState(false)
  const [problem, setProblem] = useState<string | null>(null)

  function run(action: () => Promise<unknown>): void {
    setBusy(true)
    setProblem(null)
    void action()
      .catch((error: unknown) => setProblem(messageOf(error)))
      .finally(() => setBusy(false))
  }

  return { busy, problem, run }
}
