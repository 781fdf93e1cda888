import { useEffect, useState } from 'react'
import { messageOf } from '../../../../shared/errors.ts'
import type { ContestId } from '../../../../shared/ids.ts'
import type { Attempt } from '../../../../shared/threads.ts'
import { call } from '../../../connection/engine.ts'
import { addThreads, useApp } from '../../../state/appState.ts'

/** No event tells of a running attempt's size and time. */
const REREAD_MS = 2000

/** The attempts in the engine's ranking, read again when one of them changes state and now and then while any runs. */
export function useAttempts(contestId: ContestId) {
  const [attempts, setAttempts] = useState<Attempt[]>()
  const [problem, setProblem] = useState<string | null>(null)
  const [round, setRound] = useState(0)
  const threads = useApp((app) => app.threads.filter((thread) => thread.contestId === contestId))
  const running = threads.some(({ state }) => state === 'running')
  const states = threads
    .map(({ id, state, receipt, archived }) => [id, state, receipt?.verdict, receipt?.reason, archived].join())
    .join()

  useEffect(() => {
    let wanted = true
    let timer: ReturnType<typeof setTimeout> | undefined
    async function read(): Promise<void> {
      try {
        const ranked = await call('contest/read', { contestId })
        if (!wanted) return
        addThreads(ranked.map(({ thread }) => thread))
        setAttempts(ranked)
        setProblem(null)
      } catch (error) {
        if (wanted) setProblem(messageOf(error))
      }
      if (wanted && running) timer = setTimeout(() => void read(), REREAD_MS)
    }
    void read()
    return () => {
      wanted = false
      clearTimeout(timer)
    }
  }, [contestId, states, running, round])

  return { attempts, threads, problem, retry: () => setRound(round + 1) }
}
