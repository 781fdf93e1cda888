import type { ReactNode } from 'react'
import type { ThreadId } from '../../../../shared/ids.ts'
import { attempt } from '../../../connection/problems.ts'
import { useApp } from '../../../state/appState.ts'
import { Button } from '../../../ui/Button.tsx'

interface Props {
  threadId: ThreadId | null
  aside?: string
  onRevoke: () => Promise<void>
  children: ReactNode
}

/** Something that the user allowed, and can take back. */
export function Entry({ threadId, aside, onRevoke, children }: Props) {
  const title = useApp(({ threads }) => threads.find(({ id }) => id === threadId)?.title)
  return (
    <li className="row">
      <span className="fill">
        {children}
        {threadId && (
          <small className="settings-detail soft clip">Only in {title ? `“${title}”` : 'an older thread'}</small>
        )}
      </span>
      <small className="soft">{aside}</small>
      <Button look="quiet" onClick={() => attempt(onRevoke())}>
        Revoke
      </Button>
    </li>
  )
}
