import { CircleAlert, Loader, type LucideIcon, TriangleAlert, X } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { ErrorBoundary, type FallbackProps } from 'react-error-boundary'
import { messageOf } from '../../shared/errors.ts'
import { showProblem, useLatestProblem } from '../connection/calls.ts'
import { Button, IconButton } from './Button.tsx'

export const Spinner = () => <Loader className="spinner" />

/** Stands in for what is on its way, and says what that is. */
export function Loading({ children }: { children: ReactNode }) {
  return (
    <p className="row soft">
      <Spinner />
      {children}
    </p>
  )
}

/** An icon beside the first line of a text. */
export function Remark({ icon, className = '', children, ...props }: ComponentProps<'p'> & { icon: ReactNode }) {
  return (
    <p className={`remark ${className}`} {...props}>
      {icon}
      <span className="prose">{children}</span>
    </p>
  )
}

export function Problem({ message }: { message: string | null }) {
  if (message === null) return null
  return (
    <Remark className="problem bad" role="alert" icon={<CircleAlert />}>
      {message}
    </Remark>
  )
}

/** For what could not be read, and can be asked for again. */
export function Failure({ message, onRetry }: { message: string | null; onRetry: () => void }) {
  if (message === null) return null
  return (
    <div className="failure row">
      <Problem message={message} />
      <Button onClick={onRetry}>Try again</Button>
    </div>
  )
}

export function ProblemToast() {
  const message = useLatestProblem()
  if (message === null) return null
  return (
    <div className="toast row floating raised">
      <Problem message={message} />
      <IconButton icon={X} label="Dismiss" onClick={() => showProblem(null)} />
    </div>
  )
}

export function Warning({ children }: { children: ReactNode }) {
  return <Remark icon={<TriangleAlert className="warn" />}>{children}</Remark>
}

interface BannerProps {
  tone: 'warn' | 'bad'
  title: string
  actions?: ReactNode
  children: ReactNode
}

export function Banner({ tone, title, actions, children }: BannerProps) {
  return (
    <section className={`banner ${tone}`} aria-label={title} aria-live="polite">
      <TriangleAlert />
      <div className="banner-text fill scrolls soft prose">
        <b>{title}</b>
        {children}
      </div>
      {actions}
    </section>
  )
}

interface EmptyProps {
  icon: LucideIcon
  title: string
  action?: ReactNode
  children: ReactNode
}

/** What a pane says while it has nothing to show. */
export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="empty centred gap-4">
      <Icon className="soft" />
      <b>{title}</b>
      <p className="soft">{children}</p>
      {action}
    </div>
  )
}

interface BoundaryProps {
  /** Begins a sentence: "The terminal". */
  name: string
  /** When this changes, it tries again by itself. */
  resetKey?: unknown
  children: ReactNode
}

/** Keeps a fault in one part of the window from blanking the rest. */
export function Boundary({ name, resetKey, children }: BoundaryProps) {
  const fallback = ({ error, resetErrorBoundary }: FallbackProps) => (
    <div className="fault centred fill gap-8 scrolls" role="alert">
      <b className="row wrap">
        <TriangleAlert className="bad" />
        {name} could not be shown
      </b>
      <code className="soft prose">{messageOf(error).slice(0, 300)}</code>
      <p className="soft">Your threads and files are not affected.</p>
      <div className="row wrap">
        <Button onClick={() => resetErrorBoundary()}>Try again</Button>
        <Button look="quiet" onClick={() => location.reload()}>
          Reload the window
        </Button>
      </div>
    </div>
  )
  return (
    <ErrorBoundary resetKeys={[resetKey]} fallbackRender={fallback}>
      {children}
    </ErrorBoundary>
  )
}
