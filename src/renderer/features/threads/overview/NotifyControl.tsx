import { Bell } from 'lucide-react'
import { useState } from 'react'
import { attempt } from '../../../connection/problems.ts'
import { useApp } from '../../../state/appState.ts'
import { Button } from '../../../ui/Button.tsx'

/** A browser has to be asked, and is asked only when the user clicks. */
export function NotifyControl() {
  const inBrowser = useApp(({ setup }) => setup.host === 'browser') && 'Notification' in window
  const [permission, setPermission] = useState(() => inBrowser && Notification.permission)
  if (!permission) return null
  if (permission === 'granted') return <small className="soft">Notifications are on</small>
  if (permission === 'denied')
    return <small className="soft">To be notified, allow it in the browser’s site settings</small>
  return (
    <Button onClick={() => attempt(Notification.requestPermission().then(setPermission))}>
      <Bell />
      Turn on notifications
    </Button>
  )
}
