import { TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { ErrorBoundary } from 'react-error-boundary'
import { messageOf } from '../../shared/errors.ts'
import { Button } from './Button.tsx'

interface Props {
  /** Begins a sentence: "The terminal". */
  name: string
  /** When this changes, it tries again by itself. */
  resetKey?: unknown
  children: ReactNode
}

/** Keeps a fault in one part of the window from blanking the rest. */
export function Boundary({ name, resetKey, children }: Props) {
  return (
    <ErrorBoundary
      resetKeys={[resetKey]}
      fallbackRender={({ error, resetErrorBoundary }) => (
        <div className="fault" role="alert">
          <b className="row">
            <TriangleAlert className="bad" />
            {name} could not be shown
          </b>
          <code className="soft prose">{messageOf(error).slice(0, 300)}</code>
          <p className="soft">Your threads and files are not affected.</p>
          <div className="row">
            <Button onClick={() => resetErrorBoundary()}>Try again</Button>
            <Button look="quiet" onClick={() => location.reload()}>
              Reload the window
            </Button>
          </div>
        </div>
      )}
    >
      {children}
    </ErrorBoundary>
  )
}
