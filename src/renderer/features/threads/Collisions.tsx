import type { ThreadId } from '../../../shared/ids.ts'
import type { Collision } from '../../../shared/threads.ts'
import { useApp } from '../../state/appState.ts'
import { Banner } from '../../ui/Banner.tsx'
import { Paths } from '../../ui/Paths.tsx'
import { ThreadLink } from './ThreadLink.tsx'
import './collisions.css'

const otherIn = ({ threads: [a, b] }: Collision, threadId: ThreadId) => (a === threadId ? b : a)

export function Collisions({ threadId }: { threadId: ThreadId }) {
  const collisions = useApp((app) => app.collisions.filter(({ threads }) => threads.includes(threadId)))
  if (collisions.length === 0) return null
  return (
    <Banner tone="warn" title="Overlap">
      {collisions.map((collision) => (
        <span key={otherIn(collision, threadId)} className="collision">
          <ThreadLink threadId={otherIn(collision, threadId)} /> also changed{' '}
          <Paths paths={collision.paths} named={4} />.{' '}
        </span>
      ))}
    </Banner>
  )
}
