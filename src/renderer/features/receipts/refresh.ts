import { useEffect } from 'react'
import { call } from '../../connection/calls.ts'

/** The engine watches only the files of the thread on show. Nobody asked for this look, so its failure raises no alarm. */
export const refreshVerdicts = () => void call('verdicts/refresh', {}).catch(() => {})

/** Whoever comes back to the window may have edited files meanwhile. */
export function useRefreshOnFocus(): void {
  useEffect(() => {
    window.addEventListener('focus', refreshVerdicts)
    return () => window.removeEventListener('focus', refreshVerdicts)
  }, [])
}
