import { useEffect } from 'react'
import { commandIds } from '../../shared/commands.ts'
import { DesktopEvent, LOGGED_CHARS } from '../../shared/desktop.ts'
import { showFailure, call, showProblem } from '../connection/calls.ts'
import { subscriptions } from '../connection/engine.ts'
import { runCommand, useCommand, useOffered } from '../state/commands.ts'
import { offerGrant } from '../state/dialogs.ts'
import { enterThread, newThread } from '../state/threads.ts'
import { isBehindModal, keyboard } from '../ui/keyboard.tsx'
import { useTheme } from '../ui/theme.ts'

function obey(event: DesktopEvent): void {
  switch (event.type) {
    case 'desktop/snapshot':
      return
    case 'desktop/command':
      if (!isBehindModal()) runCommand(event.command)
      return
    case 'desktop/thread':
      return enterThread(event.thread)
    case 'desktop/project':
      return showFailure(newThread(event.projectId))
    case 'desktop/folder':
      return offerGrant({ create: false }, event.choice)
    case 'desktop/problem':
      return showProblem(event.message)
  }
}

/** Does what the native menu and notifications ask, and keeps the frame and the menu in step with the page. */
export function DesktopLink() {
  const theme = useTheme()
  const offered = useOffered()
  useCommand('log/show', () => showFailure(call('desktop/showLog', {})))
  useEffect(
    () => subscriptions.follow({ kind: 'desktop' }, DesktopEvent, { onEvent: obey, onRefusal: showProblem }),
    [],
  )
  useEffect(() => showFailure(call('desktop/setTheme', { theme })), [theme])
  useEffect(() => showFailure(call('desktop/offer', { commands: commandIds.filter((id) => offered[id]) })), [offered])
  return null
}

/** A browser keeps faults in its console. The desktop has none in sight, so there they go to the log file. */
export function logFault(error: unknown): void {
  if (!keyboard.desktop) return
  const text = (error instanceof Error && error.stack) || String(error)
  // A failure to report a fault must not become the next fault.
  call('desktop/log', { text: text.slice(0, LOGGED_CHARS) }).catch(() => {})
}

export function logUncaughtFaults(): void {
  addEventListener('error', ({ error, message }) => logFault(error ?? message))
  addEventListener('unhandledrejection', ({ reason }) => logFault(reason))
}
