import { useState } from 'react'
import type { Reversal } from '../../shared/review.ts'
import { call } from '../connection/engine.ts'
import { useAnswer } from '../ui/answer.ts'

/** What a reversal would do with the uncertain paths that the user has picked. Nothing is asked for a null one. */
export function usePreview(reversal: Reversal | null) {
  const [picked, setPicked] = useState<string[]>([])
  const { latest, value, waiting, problem, again } = useAnswer(JSON.stringify([reversal, picked]), async () =>
    reversal ? call('undo/preview', { ...reversal, picked }) : undefined,
  )
  return {
    shown: latest,
    waiting,
    problem,
    picked,
    /** Only what the user has seen can be applied. */
    applicable: value?.conflicts.length === 0,
    pick: (path: string, wanted: boolean) =>
      setPicked(wanted ? [...picked, path] : picked.filter((each) => each !== path)),
    refresh: again,
  }
}

export type Preview = ReturnType<typeof usePreview>
