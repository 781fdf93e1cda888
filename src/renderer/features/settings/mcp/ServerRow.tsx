import { ChevronRight } from 'lucide-react'
import { useState } from 'react'
import type { McpServer } from '../../../../shared/mcp.ts'
import { call } from '../../../connection/engine.ts'
import { useAction } from '../../../connection/problems.ts'
import { openOutside } from '../../../state/links.ts'
import { Button } from '../../../ui/Button.tsx'
import { Confirm } from '../../../ui/Confirm.tsx'
import { MenuButton, type MenuEntry } from '../../../ui/Menu.tsx'
import { counted } from '../../../ui/numbers.ts'
import { Problem } from '../../../ui/Problem.tsx'
import { Literal } from '../../../ui/Revealed.tsx'
import { ApprovalDock } from '../../approvals/index.ts'
import { Consent } from './Consent.tsx'
import { Definition, targetOf } from './Definition.tsx'
import { ServerDetails } from './ServerDetails.tsx'
import { ServerForm } from './ServerForm.tsx'

const states: Record<McpServer['state'], { label: string; tone: string }> = {
  disabled: { label: 'Off', tone: 'soft' },
  'awaiting-consent': { label: 'Waits for your consent', tone: 'warn' },
  idle: { label: 'Starts when needed', tone: 'soft' },
  starting: { label: 'Starting…', tone: 'accent' },
  running: { label: 'Running', tone: 'good' },
  'needs-sign-in': { label: 'Needs a sign-in', tone: 'warn' },
  failed: { label: 'Failed', tone: 'bad' },
}

/** The one thing to do next, where there is one. */
function nextStep(
  { name, projectId, state, signIn, settings }: McpServer,
  open: (page: string) => Promise<void>,
): [string, () => Promise<void>] | null {
  const which = { name, projectId }
  if (!settings) return ['Read again', () => call('mcp/refresh', {})]
  if (signIn === 'waiting') return ['Cancel sign-in', () => call('mcp/signOut', which)]
  if (state === 'needs-sign-in') return ['Sign in…', () => call('mcp/signIn', which).then(open)]
  if (state === 'idle' || state === 'failed')
    return [state === 'idle' ? 'Start' : 'Try again', () => call('mcp/restart', which)]
  if (state === 'disabled' && projectId === null) return ['Turn on', () => call('mcp/enable', { name, enabled: true })]
  return null
}

export function ServerRow({ server, onSaved }: { server: McpServer; onSaved: (name: string) => void }) {
  const { name, projectId, settings, state, cause, caution, signIn, tools, asksIn } = server
  const [open, setOpen] = useState(false)
  const [doing, setDoing] = useState<'edit' | 'remove' | null>(null)
  const [signInPage, setSignInPage] = useState<string | null>(null)
  const { problem, run } = useAction()
  const which = { name, projectId }
  const own = projectId === null
  const live = state === 'running' || state === 'starting'
  const untrusted = !own && (state === 'awaiting-consent' || state === 'disabled')
  const next = nextStep(server, (page) => {
    setSignInPage(page)
    return openOutside(page)
  })
  const entries: MenuEntry[] = [
    own && settings && { label: 'Edit…', onSelect: () => setDoing('edit') },
    live && { label: 'Restart', onSelect: () => run(() => call('mcp/restart', which)) },
    live && { label: 'Stop until needed', onSelect: () => run(() => call('mcp/stop', which)) },
    signIn === 'done' && { label: 'Sign out', onSelect: () => run(() => call('mcp/signOut', which)) },
    own &&
      settings &&
      state !== 'disabled' && {
        label: 'Turn off',
        onSelect: () => run(() => call('mcp/enable', { name, enabled: false })),
      },
    own && { label: 'Remove…', danger: true, onSelect: () => setDoing('remove') },
  ]

  function saved(newName: string): void {
    setDoing(null)
    if (state !== 'disabled') onSaved(newName)
  }

  return (
    <li className="mcp-server" aria-label={name}>
      <div className="row">
        <button type="button" className="mcp-summary fill" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron soft" />
          <span className="row">
            <b className="clip">{name}</b> <small className={states[state].tone}>{states[state].label}</small>{' '}
            {tools !== null && <small className="soft">{counted(tools, 'tool')}</small>}
          </span>{' '}
          {!open && !untrusted && (
            <span className="row soft">
              <Literal clip text={settings ? targetOf(settings.transport) : server.file} />
            </span>
          )}
        </button>
        {next && <Button onClick={() => run(next[1])}>{next[0]}</Button>}
        <Consent key={server.digest} server={server} />
        {entries.some(Boolean) && <MenuButton label={`Actions for ${name}`} entries={entries} />}
      </div>
      {signIn === 'waiting' && (
        <div className="row">
          <output className="fill soft">Finish signing in, in your browser. It then starts by itself.</output>
          {signInPage && (
            <Button look="quiet" onClick={() => run(() => openOutside(signInPage))}>
              Open the page again
            </Button>
          )}
        </div>
      )}
      <Problem message={problem ?? (signIn === 'waiting' ? null : cause)} />
      {state === 'failed' && !own && settings?.transport.kind === 'stdio' && (
        <small className="soft prose">
          If it needs more than the sandbox gives, such as Docker or a local database, use Import to run it with your
          own rights. It can ask for a host only after your first message in this project.
        </small>
      )}
      {asksIn && <ApprovalDock threadId={asksIn} />}
      {doing === 'edit' ? (
        <ServerForm initial={settings} previous={name} onSaved={saved} onClose={() => setDoing(null)} />
      ) : (
        <>
          {(open || untrusted) && settings && <Definition transport={settings.transport} />}
          {(open || untrusted) && (
            <small className="soft prose">
              {caution} Defined in {server.file}
            </small>
          )}
          {open && settings && !untrusted && <ServerDetails server={server} />}
        </>
      )}
      {doing === 'remove' && (
        <Confirm
          title={`Remove ${name}?`}
          verb="Remove"
          danger
          onConfirm={() => call('mcp/remove', { name })}
          onClose={() => setDoing(null)}
        >
          <p className="soft">Warrant stops it, and forgets its settings, its secrets and its sign-in.</p>
        </Confirm>
      )}
    </li>
  )
}
