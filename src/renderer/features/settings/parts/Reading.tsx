import { type ReactNode, useState } from 'react'
import { useAnswer } from '../../../connection/answer.ts'
import { useConnection } from '../../../connection/engine.ts'
import { Button } from '../../../ui/Button.tsx'
import { Problem } from '../../../ui/Problem.tsx'
import { Loading } from '../../../ui/Spinner.tsx'

interface Props<Value> {
  /** Ends "Reading …". */
  what: string
  /** It is read again when this changes. */
  version?: string
  ask: () => Promise<Value>
  children: (value: Value, again: () => void) => ReactNode
}

/** Shows what the engine answers, and asks again when the connection is back. What was shown stays meanwhile. */
export function Reading<Value>({ what, version, ask, children }: Props<Value>) {
  const online = useConnection((status) => status === 'open')
  const { value, problem, again } = useAnswer(JSON.stringify([version, online]), ask)
  const [shown, setShown] = useState(value)
  if (value !== undefined && value !== shown) setShown(value)
  return (
    <>
      {problem !== null && (online || shown === undefined) && (
        <div className="row">
          <div className="fill">
            <Problem message={problem} />
          </div>
          <Button onClick={again}>Try again</Button>
        </div>
      )}
      {shown !== undefined && children(shown, again)}
      {shown === undefined && problem === null && <Loading>Reading {what}…</Loading>}
    </>
  )
}
