import { useEffect, useEffectEvent, useState } from 'react'

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now)
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs)
    return () => clearInterval(timer)
  }, [everyMs])
  return now
}

/** Calls back this long after `since` last changed. While that is null, nothing is timed. */
export function useDelay(ms: number, since: unknown, callback: () => void): void {
  const fire = useEffectEvent(callback)
  useEffect(() => {
    const timer = since === null ? undefined : setTimeout(() => fire(), ms)
    return () => clearTimeout(timer)
  }, [ms, since])
}

/** Turns true once the component has been on the page for this long. */
export function useShownFor(ms: number): boolean {
  const [passed, setPassed] = useState(false)
  useDelay(ms, 'mounted', () => setPassed(true))
  return passed
}

/** A control that grants something stays off for a moment after it appears: an earlier click was aimed at something else. */
export const useClickGuard = () => useShownFor(600)
