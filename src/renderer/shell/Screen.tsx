import type { ThreadId } from '../../shared/ids.ts'
import { useAnswer } from '../connection/answer.ts'
import { call } from '../connection/engine.ts'
import { Settings } from '../features/settings/Settings.tsx'
import { Welcome } from '../features/settings/setup/Welcome.tsx'
import { Comparison } from '../features/threads/contest/Comparison.tsx'
import { Overview } from '../features/threads/overview/Overview.tsx'
import { addThreads, useApp } from '../state/appState.ts'
import { useView } from '../state/view.ts'
import { ThreadView } from './ThreadView.tsx'

/** An old or archived thread is in no snapshot. One that cannot be read has been deleted. */
function Unloaded({ threadId }: { threadId: ThreadId }) {
  const { problem } = useAnswer(threadId, async () => addThreads([await call('thread/read', { threadId })]))
  return problem === null ? null : <Welcome />
}

export function Screen() {
  const { selected, page } = useView()
  const thread = useApp(({ threads }) => threads.find(({ id }) => id === selected?.id))
  const project = useApp(({ projects }) => projects.find(({ id }) => id === thread?.projectId))
  if (page?.kind === 'settings') return <Settings />
  if (page?.kind === 'overview') return <Overview />
  if (page?.kind === 'contest') return <Comparison key={page.contestId} contestId={page.contestId} />
  if (thread && project) return <ThreadView key={thread.id} thread={thread} project={project} />
  return selected && !thread ? <Unloaded threadId={selected.id} /> : <Welcome />
}
