import { useState } from 'react'
import { create } from 'zustand'
import { FieldRefusal, messageOf } from '../../shared/errors.ts'

export const useLatestProblem = create<string | null>(() => null)

export function showProblem(message: string | null): void {
  useLatestProblem.setState(message, true)
}

/** For an action that has no form of its own to show a failure at. */
export function attempt(action: Promise<unknown>): void {
  action.catch((error: unknown) => showProblem(messageOf(error)))
}

/** For an action whose failure is shown where the user asked for it. `field` is the one that it concerns. */
export function useAction() {
  const [busy, setBusy] = useState(false)
  const [failure, setFailure] = useState<{ error: unknown } | null>(null)

  function run(action: () => Promise<unknown>): void {
    setBusy(true)
    setFailure(null)
    void action()
      .catch((error: unknown) => setFailure({ error }))
      .finally(() => setBusy(false))
  }

  const field = failure?.error instanceof FieldRefusal ? failure.error.field : null
  return { busy, problem: failure && messageOf(failure.error), field, run }
}
