import { useEffect, useEffectEvent, useState } from 'react'
import { messageOf } from '../../../shared/errors.ts'
import type { ChangeList, ChangeScope } from '../../../shared/review.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call, useConnection } from '../../connection/engine.ts'
import { useThread } from '../../state/threadState.ts'
import { keyOfScope } from './scope.ts'

/** The rest between two requests, while the files keep changing. */
const PAUSE_MS = 150

interface Answer {
  /** The thread and scope that it is for, and what was known of them when it was asked. */
  subject?: string
  moment?: string
  list?: ChangeList
  failure?: string
}

/** Makes one request at a time, and one more if something changed meanwhile. */
export function useChangeList({ id: threadId, state }: Thread, scope: ChangeScope) {
  const changesVersion = useThread(threadId, (thread) => thread.changesVersion)
  const subject = `${threadId} ${keyOfScope(scope)}`
  const moment = `${changesVersion} ${state} ${useConnection()}`
  const [answer, setAnswer] = useState<Answer>({})
  const [asking, setAsking] = useState(false)
  const current = answer.subject === subject ? answer : {}

  const ask = useEffectEvent(async () => {
    setAsking(true)
    try {
      setAnswer({ subject, moment, list: await call('changes/list', { threadId, scope }) })
    } catch (error) {
      setAnswer({ subject, moment, list: current.list, failure: messageOf(error) })
    }
    setAsking(false)
  })
  const due = !asking && current.moment !== moment
  const pause = current.moment ? PAUSE_MS : 0
  useEffect(() => {
    const timer = due ? setTimeout(() => void ask(), pause) : undefined
    return () => clearTimeout(timer)
  }, [due, pause, answer])

  return { list: current.list, failure: current.failure, retry: () => setAnswer({ subject, list: current.list }) }
}
