import type { McpServer } from '../../../../shared/mcp.ts'
import { call } from '../../../connection/engine.ts'
import { attempt } from '../../../connection/problems.ts'
import { Button } from '../../../ui/Button.tsx'
import { useClickGuard } from '../../../ui/clock.ts'

/** Render with the digest as key, so that a click meant for one definition cannot trust the next. */
export function Consent({ server: { name, projectId, digest, state } }: { server: McpServer }) {
  const armed = useClickGuard()
  if (projectId === null || digest === null) return null
  const trusted = state !== 'awaiting-consent' && state !== 'disabled'
  const answer = (given: boolean) => attempt(call('mcp/consent', { name, projectId, digest, given }))
  return (
    <>
      {state !== 'disabled' && <Button onClick={() => answer(false)}>{trusted ? 'Stop trusting' : 'Ignore'}</Button>}
      {!trusted && (
        <Button disabled={!armed} onClick={() => answer(true)}>
          Trust this server
        </Button>
      )}
    </>
  )
}
