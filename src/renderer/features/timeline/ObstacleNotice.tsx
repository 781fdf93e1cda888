import type { Obstacle } from '../../../shared/access.ts'
import type { AppState } from '../../../shared/events.ts'
import type { ItemId, ThreadId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { Button } from '../../ui/Button.tsx'
import { useClickGuard } from '../../ui/clock.ts'
import { Literal, Revealed } from '../../ui/Revealed.tsx'
import { accessWording } from '../access/index.ts'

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

export function ObstacleNotice({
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
  const armed = useClickGuard()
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
              <Button disabled={!armed} onClick={() => accept('always')}>
                Always grant
              </Button>
              <Button disabled={!armed} onClick={() => accept('thread')}>
                Grant for this thread
              </Button>
            </span>
          )}
        </div>
      )}
    </div>
  )
}
