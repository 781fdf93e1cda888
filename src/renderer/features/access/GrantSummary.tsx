import { Eye, Globe, type LucideIcon, Pencil, ShieldOff } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Mode } from '../../../shared/access.ts'
import { useApp } from '../../state/appState.ts'

function Line({
  icon: Icon,
  name,
  tone = '',
  children,
}: {
  icon: LucideIcon
  name: string
  tone?: string
  children: ReactNode
}) {
  return (
    <li className={tone}>
      <Icon className={tone || 'soft'} />
      <b>{name}</b>
      <span>{children}</span>
    </li>
  )
}

/** What the agent will be able to do with a project opened in this mode. */
export function GrantSummary({ mode }: { mode: Mode }) {
  const sandboxed = useApp(({ setup }) => setup.sandbox.state === 'on')
  if (mode === 'full-access') {
    return (
      <ul className="allowance">
        <Line icon={Eye} name="Reads" tone="bad">
          Every file that you can, your keys and passwords included.
        </Line>
        <Line icon={Pencil} name="Writes" tone="bad">
          Every file that you can.
        </Line>
        <Line icon={Globe} name="Network" tone="bad">
          Any host, without asking.
        </Line>
      </ul>
    )
  }
  const writes = mode !== 'read-only'
  if (!sandboxed) {
    return (
      <ul className="allowance">
        <Line icon={Pencil} name="Edits">
          {writes ? 'Only in this folder.' : 'None.'}
        </Line>
        <Line icon={ShieldOff} name="Commands" tone="warn">
          The sandbox is off, so each one asks first. One that you allow can reach all your files and the network.
        </Line>
      </ul>
    )
  }
  return (
    <ul className="allowance">
      <Line icon={Eye} name="Reads">
        This folder, the system’s folders and the toolchains on your PATH.
      </Line>
      <Line icon={Pencil} name="Writes">
        {writes ? 'This folder, its own temporary folder and Warrant’s tool caches.' : 'None of your files.'}
      </Line>
      <Line icon={Globe} name="Network">
        None without asking you, host by host.
      </Line>
    </ul>
  )
}
