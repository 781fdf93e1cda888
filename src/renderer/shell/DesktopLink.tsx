import { useEffect } from 'react'
import { commandIds } from '../../shared/commands.ts'
import { DesktopEvent } from '../../shared/desktop.ts'
import { call, subscriptions } from '../connection/engine.ts'
import { attempt, showProblem } from '../connection/problems.ts'
import { runCommand, useCommand, useOffered } from '../state/commands.ts'
import { offerGrant } from '../state/folderChoice.ts'
import { enterThread, newThread } from '../state/threadActions.ts'
import { isBehindModal } from '../ui/keyboard/listener.ts'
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
      return attempt(newThread(event.projectId))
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
  useCommand('log/show', () => attempt(call('desktop/showLog', {})))
  useEffect(
    () => subscriptions.follow({ kind: 'desktop' }, DesktopEvent, { onEvent: obey, onRefusal: showProblem }),
    [],
  )
  useEffect(() => attempt(call('desktop/setTheme', { theme })), [theme])
  useEffect(() => attempt(call('desktop/offer', { commands: commandIds.filter((id) => offered[id]) })), [offered])
  return null
}
