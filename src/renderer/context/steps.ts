import { useState } from 'react'
import type { Step } from '../../shared/context.ts'
import { limits } from '../../shared/limits.ts'
import type { Thread } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { useAnswer } from '../ui/answer.ts'
import { useNow } from '../ui/clock.ts'

/** No event announces a request, so a running turn is asked at this pace, however fast it streams. */
const POLL_MS = 1000

/** The thread's steps that have been loaded, newest first. */
export function useSteps({ id: threadId, state, updatedAt }: Thread) {
  const [steps, setSteps] = useState<Step[]>([])
  const [complete, setComplete] = useState(false)
  const now = useNow(POLL_MS)

  async function load(before: number | null): Promise<Step[]> {
    const page = await call('context/steps', { threadId, before })
    setSteps((known) => {
      const byNumber = new Map([...known, ...page].map((step) => [step.step, step]))
      return [...byNumber.values()].toSorted((a, b) => b.step - a.step)
    })
    if (before !== null && page.length < limits.stepsPerPage) setComplete(true)
    return page
  }

  const { latest, problem } = useAnswer(`${state} ${state === 'running' ? now : updatedAt}`, () => load(null))
  return {
    steps,
    problem,
    empty: latest?.length === 0,
    hasEarlier: !complete && steps.length >= limits.stepsPerPage,
    loadEarlier: () => load(steps.at(-1)?.step ?? null),
  }
}
