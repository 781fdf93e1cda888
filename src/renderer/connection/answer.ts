import { useEffect, useEffectEvent, useState } from 'react'
import { messageOf } from '../../shared/errors.ts'

interface Answer<Value> {
  key: string
  value?: Value
  problem?: string
}

/** Asks whenever the subject changes, or on `again`. `latest` keeps the earlier value until the new answer is there. */
export function useAnswer<Value>(subject: string, ask: () => Promise<Value>) {
  const [round, setRound] = useState(0)
  const key = `${round} ${subject}`
  const [answer, setAnswer] = useState<Answer<Value>>()
  const askNow = useEffectEvent(ask)
  useEffect(() => {
    let wanted = true
    askNow().then(
      (value) => wanted && setAnswer({ key, value }),
      (error: unknown) => wanted && setAnswer({ key, problem: messageOf(error) }),
    )
    return () => void (wanted = false)
  }, [key])
  const current = answer?.key === key ? answer : undefined
  return {
    waiting: !current,
    value: current?.value,
    problem: current?.problem ?? null,
    latest: answer?.value,
    again: () => setRound((last) => last + 1),
  }
}
