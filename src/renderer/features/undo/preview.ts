import { useState } from 'react'
import type { Reversal, UndoChoice } from '../../../shared/review.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'

function withOrWithout(list: string[], names: string[], wanted: boolean): string[] {
  const given = new Set(names)
  return [...list.filter((name) => !given.has(name)), ...(wanted ? names : [])]
}

/** What a reversal would do with the user's choices. Nothing is asked for a null one. */
export function usePreview(reversal: Reversal | null) {
  const [choice, setChoice] = useState<UndoChoice>({ picked: [], leftOut: [], replaced: [] })
  const { latest, value, waiting, problem, again } = useAnswer(JSON.stringify([reversal, choice]), async () =>
    reversal ? call('undo/preview', { ...reversal, ...choice }) : undefined,
  )
  const { picked, leftOut, replaced } = choice
  const blocking = value?.conflicts.filter(({ blocks }) => blocks).map(({ path }) => path) ?? []
  return {
    shown: latest,
    waiting,
    problem,
    choice,
    /** Only what the user has seen can be applied, so a conflict that comes up later still stops it. */
    toApply: value ? { ...choice, leftOut: [...leftOut, ...blocking] } : null,
    pick: (names: string[], wanted: boolean) =>
      setChoice({
        ...choice,
        picked: withOrWithout(picked, names, wanted),
        leftOut: withOrWithout(leftOut, wanted ? names : [], false),
      }),
    include: (names: string[], wanted: boolean) =>
      setChoice({
        ...choice,
        leftOut: withOrWithout(leftOut, names, !wanted),
        picked: withOrWithout(picked, wanted ? [] : names, false),
      }),
    replace: (path: string, wanted: boolean) =>
      setChoice({ ...choice, replaced: withOrWithout(replaced, [path], wanted) }),
    refresh: again,
  }
}

export type Preview = ReturnType<typeof usePreview>
