import { useState } from 'react'
import type { Step } from '../../../shared/context.ts'
import { limits } from '../../../shared/limits.ts'
import type { Thread } from '../../../shared/threads.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { useThread } from '../../state/threadState.ts'

/** The thread's steps that have been loaded, newest first. */
export function useSteps({ id: threadId, state }: Thread) {
  const [steps, setSteps] = useState<Step[]>([])
  const [complete, setComplete] = useState(false)
  const changes = useThread(threadId, (loaded) => loaded.steps)

  async function load(before: number | null): Promise<Step[]> {
    const page = await call('context/steps', { threadId, before })
    setSteps((known) => {
      const byNumber = new Map([...known, ...page].map((step) => [step.step, step]))
      return [...byNumber.values()].toSorted((a, b) => b.step - a.step)
    })
    if (before !== null && page.length < limits.stepsPerPage) setComplete(true)
    return page
  }

  const { latest, problem } = useAnswer(`${state} ${changes}`, () => load(null))
  return {
    steps,
    problem,
    empty: latest?.length === 0,
    hasEarlier: !complete && steps.length >= limits.stepsPerPage,
    loadEarlier: () => load(steps.at(-1)?.step ?? null),
  }
}
