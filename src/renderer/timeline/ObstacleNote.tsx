import type { Obstacle } from '../../shared/access.ts'
import type { AppState } from '../../shared/events.ts'
import type { ItemId, ThreadId } from '../../shared/ids.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { AIM_MS } from '../permissions/aim.ts'
import { accessWording } from '../permissions/wording.ts'
import { Button } from '../ui/Button.tsx'
import { useShownFor } from '../ui/clock.ts'
import { attempt } from '../ui/problems.ts'
import { Literal, Revealed } from '../ui/Revealed.tsx'

function isGranted({ threads, permissions }: AppState, threadId: ThreadId, offer: Obstacle['offer']): boolean {
  const projectId = threads.find(({ id }) => id === threadId)?.projectId
  return permissions.grants.some(
    (grant) =>
      grant.projectId === projectId &&
      (grant.threadId ?? threadId) === threadId &&
      grant.path === offer?.path &&
      (grant.access === 'write' || offer.access === 'read'),
  )
}

export function ObstacleNote({
  threadId,
  itemId,
  obstacle,
}: {
  threadId: ThreadId
  itemId: ItemId
  obstacle: Obstacle
}) {
  const { explanation, offer } = obstacle
  const granted = useApp((app) => isGranted(app, threadId, offer))
  const aimed = useShownFor(AIM_MS)
  const accept = (scope: 'thread' | 'always') => attempt(call('grant/accept', { itemId, scope }))
  return (
    <div className="step-details card">
      <p className="soft prose">
        <Revealed text={explanation} block />
      </p>
      {offer && (
        <div className="row wrap">
          <span>
            <Literal text={offer.path} /> <small className="soft">{accessWording[offer.access]}</small>
          </span>
          {granted ? (
            <small className="end good">Granted</small>
          ) : (
            <span className="row end">
              <Button disabled={!aimed} onClick={() => accept('always')}>
                Always grant
              </Button>
              <Button disabled={!aimed} onClick={() => accept('thread')}>
                Grant for this thread
              </Button>
            </span>
          )}
        </div>
      )}
    </div>
  )
}
