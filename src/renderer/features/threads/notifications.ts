import { useEffect } from 'react'
import { showFailure, call } from '../../connection/calls.ts'
import { appState, useApp, watchApp } from '../../state/appState.ts'
import { isWithin } from '../../state/threadTree.ts'
import { shownThreadId, showThread, useView } from '../../state/view.ts'
import { badgeCount, type News, newsBetween } from './attention.ts'
import { endingOf } from './state.tsx'
import { useWatched, windowIsWatched } from './unread.ts'

function isInSight({ kind, thread }: News): boolean {
  const view = useView.getState()
  const compared = kind !== 'asks' && view.page?.kind === 'contest' && view.page.contestId === thread.contestId
  return windowIsWatched() && (compared || isWithin(thread, shownThreadId(view), appState().threads))
}

/** The body never quotes a command or a question, since a notification can show on a locked screen. */
function notify(news: News): void {
  const { thread } = news
  const title = thread.title.slice(0, 200)
  const ending = news.kind === 'contest-ended' ? 'All attempts have ended' : endingOf(thread)
  const body = news.kind === 'asks' ? 'Needs your answer' : ending
  if (appState().setup.host === 'desktop')
    return showFailure(call('desktop/notify', { threadId: thread.id, title, body }))
  if (!('Notification' in window) || Notification.permission !== 'granted') return
  new Notification(title, { body, tag: thread.id }).addEventListener('click', () => {
    window.focus()
    showThread(thread)
  })
}

/** A turn that ends before the user's eyes is unread for an instant, which must not make the count flash. */
export function useBadgeCount(): number {
  const shownId = useView(shownThreadId)
  const watched = useWatched()
  return useApp(({ threads, approvals }) =>
    badgeCount({ approvals, threads: threads.filter(({ id }) => !watched || id !== shownId) }),
  )
}

/** Tells of threads in the background: by a notification as it happens, and by a count until they are seen. */
export function useNotifications(): void {
  useEffect(
    () =>
      watchApp((now, before) => {
        for (const news of newsBetween(before, now)) if (!isInSight(news)) notify(news)
      }),
    [],
  )

  const count = useBadgeCount()
  const onDesktop = useApp(({ setup }) => setup.host === 'desktop')
  useEffect(() => {
    document.title = count > 0 ? `(${count}) Warrant` : 'Warrant'
    if (onDesktop) showFailure(call('desktop/badge', { count }))
  }, [count, onDesktop])
}
