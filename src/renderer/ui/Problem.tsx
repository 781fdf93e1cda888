import { CircleAlert, X } from 'lucide-react'
import { showProblem, useLatestProblem } from '../connection/problems.ts'
import { IconButton } from './Button.tsx'

export function Problem({ message }: { message: string | null }) {
  if (message === null) return null
  return (
    <p className="problem" role="alert">
      <CircleAlert />
      <span className="prose">{message}</span>
    </p>
  )
}

export function ProblemToast() {
  const message = useLatestProblem()
  if (message === null) return null
  return (
    <div className="toast">
      <Problem message={message} />
      <IconButton icon={X} label="Dismiss" onClick={() => showProblem(null)} />
    </div>
  )
}
