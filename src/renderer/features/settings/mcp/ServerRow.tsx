import { ChevronRight } from 'lucide-react'
import { useState } from 'react'
import type { McpServer, McpTool } from '../../../../shared/mcp.ts'
import { showFailure, call, useAction } from '../../../connection/calls.ts'
import { Button, CopyButton } from '../../../ui/Button.tsx'
import { Checkbox, TextBox } from '../../../ui/Form.tsx'
import { counted } from '../../../ui/format.ts'
import { Literal } from '../../../ui/Literal.tsx'
import { MenuButton, type MenuEntry } from '../../../ui/Menu.tsx'
import { Problem } from '../../../ui/Status.tsx'
import { openOutside } from '../../../ui/text/Links.tsx'
import { ApprovalDock } from '../../approvals/index.ts'
import { Reading, RemoveDialog } from '../parts.tsx'
import { Consent, Definition, targetOf } from './Consent.tsx'
import { ServerForm } from './ServerForm.tsx'

function Tool({ tool: { name, description, readOnly } }: { tool: McpTool }) {
  return (
    <span className="fill">
      <span className="row">
        <Literal text={name} /> {readOnly && <small className="end soft">claims to be read-only</small>}
      </span>
      <small className="block soft clip" title={description}>
        {description}
      </small>
    </span>
  )
}

function Tools({ server, tools, again }: { server: McpServer; tools: McpTool[]; again: () => void }) {
  if (tools.length === 0) {
    return <p className="soft">{server.tools === null ? 'Start it to see its tools.' : 'It offers no tools.'}</p>
  }
  const enable = (tool: string, enabled: boolean) =>
    showFailure(call('mcp/enableTool', { name: server.name, tool, enabled }).then(again))
  return (
    <ul className="mcp-tools entries" aria-label="Tools">
      {tools.map((tool) => (
        <li key={tool.name}>
          {server.projectId === null ? (
            <Checkbox checked={tool.enabled} onChange={(enabled) => enable(tool.name, enabled)}>
              <Tool tool={tool} />
            </Checkbox>
          ) : (
            <Tool tool={tool} />
          )}
        </li>
      ))}
    </ul>
  )
}

const scrollToEnd = (log: HTMLElement | null) => log?.scrollTo(0, log.scrollHeight)

function Log({ log, again }: { log: string; again: () => void }) {
  return (
    <div className="stack gap-4">
      <div className="row">
        <b className="fill">Log</b>
        {log !== '' && <CopyButton text={log} label="Copy the log" />}
        <Button look="quiet" onClick={again}>
          Refresh
        </Button>
      </div>
      <TextBox
        key={log}
        ref={scrollToEnd}
        mono
        aria-label="Log"
        rows={Math.min(8, log.split('\n').length)}
        readOnly
        placeholder="It has printed nothing yet."
        value={log}
      />
    </div>
  )
}

function ServerDetails({ server }: { server: McpServer }) {
  const { name, projectId, state, tools: count } = server
  const version = `${state} ${count}`
  return (
    <>
      <Reading what="its log" version={version} ask={() => call('mcp/log', { name, projectId })}>
        {(log, again) => <Log log={log} again={again} />}
      </Reading>
      <b>Tools</b>
      <Reading what="its tools" version={version} ask={() => call('mcp/tools', { name, projectId })}>
        {(tools, again) => <Tools server={server} tools={tools} again={again} />}
      </Reading>
    </>
  )
}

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
  const canTurnOff = own && settings && state !== 'disabled'
  const entries: MenuEntry[] = [
    own && settings && { label: 'Edit…', onSelect: () => setDoing('edit') },
    live && { label: 'Restart', onSelect: () => run(() => call('mcp/restart', which)) },
    live && { label: 'Stop until needed', onSelect: () => run(() => call('mcp/stop', which)) },
    signIn === 'done' && { label: 'Sign out', onSelect: () => run(() => call('mcp/signOut', which)) },
    canTurnOff && { label: 'Turn off', onSelect: () => run(() => call('mcp/enable', { name, enabled: false })) },
    own && { label: 'Remove…', danger: true, onSelect: () => setDoing('remove') },
  ]

  function saved(newName: string): void {
    setDoing(null)
    if (state !== 'disabled') onSaved(newName)
  }

  return (
    <li className="mcp-server grid gap-8" aria-label={name}>
      <div className="row gap-4">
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
        <Consent server={server} />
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
        <RemoveDialog name={name} onRemove={() => call('mcp/remove', { name })} onClose={() => setDoing(null)}>
          Warrant stops it, and forgets its settings, its secrets and its sign-in.
        </RemoveDialog>
      )}
    </li>
  )
}
