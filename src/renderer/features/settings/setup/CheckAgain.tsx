import { useState } from 'react'
import { call } from '../../../connection/engine.ts'
import { attempt } from '../../../connection/problems.ts'
import { Button } from '../../../ui/Button.tsx'

export function CheckAgain() {
  const [busy, setBusy] = useState(false)
  function check(): void {
    setBusy(true)
    attempt(call('setup/refresh', {}).finally(() => setBusy(false)))
  }
  return (
    <Button disabled={busy} onClick={check}>
      Check again
    </Button>
  )
}
