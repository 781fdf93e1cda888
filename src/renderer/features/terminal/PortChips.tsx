import { ArrowUpRight } from 'lucide-react'
import type { ThreadId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { openOutside } from '../../state/links.ts'
import { useThread } from '../../state/threadState.ts'

export function PortChips({ threadId }: { threadId: ThreadId }) {
  const terminals = useThread(threadId, (state) => state.terminals)
  return (
    <div className="port-chips row">
      {terminals.flatMap(({ id: terminalId, title, ports }) =>
        ports.map((port) => (
          <button
            key={`${terminalId}:${port}`}
            type="button"
            className="chip accent"
            aria-label={`Open port ${port}`}
            title={`Open in your browser: ${title}`}
            onClick={() => attempt(call('port/expose', { terminalId, port }).then(openOutside))}
          >
            :{port}
            <ArrowUpRight />
          </button>
        )),
      )}
    </div>
  )
}
