import type { ProjectId } from '../../../../shared/ids.ts'
import type { McpServer, McpTransport, McpValue } from '../../../../shared/mcp.ts'
import { call } from '../../../connection/calls.ts'
import { useApp } from '../../../state/appState.ts'
import { Literal } from '../../../ui/Literal.tsx'
import { Banner } from '../../../ui/Status.tsx'
import { ConsentButtons } from '../../access/index.ts'
import { Allowed, Part } from '../parts.tsx'
import { lineOf } from './form.ts'
import '../settings.css'

export const targetOf = (transport: McpTransport) =>
  transport.kind === 'stdio' ? lineOf([transport.command, ...transport.args]) : transport.url

function shown({ from, value }: Omit<McpValue, 'name'>): string {
  if (from === 'secret') return '(a secret)'
  return from === 'environment' ? `(your $${value})` : (value ?? '')
}

function factsOf(transport: McpTransport): string[][] {
  if (transport.kind === 'stdio') {
    return [
      ['Runs', targetOf(transport)],
      ...(transport.cwd === null ? [] : [['In', transport.cwd]]),
      ...transport.env.map((value) => ['With', `${value.name}=${shown(value)}`]),
    ]
  }
  return [
    ['Calls', transport.url],
    ...(transport.token ? [['Sends', `Authorization: Bearer ${shown(transport.token)}`]] : []),
    ...transport.headers.map((value) => ['Sends', `${value.name}: ${shown(value)}`]),
  ]
}

/** All that a server would be given, uncut: this is what the user consents to. */
export function Definition({ transport }: { transport: McpTransport }) {
  return (
    <span className="mcp-definition plain">
      {factsOf(transport).map(([verb, text = ''], index) => (
        <span key={index}>
          <small className="soft">{verb}</small> <Literal text={text} />
        </span>
      ))}
    </span>
  )
}

const consents: Partial<Record<McpServer['state'], 'waiting' | 'refused'>> = {
  'awaiting-consent': 'waiting',
  disabled: 'refused',
}

export function Consent({ server: { name, projectId, digest, state } }: { server: McpServer }) {
  if (projectId === null || digest === null) return null
  const consent = consents[state] ?? 'given'
  const answer = (given: boolean) => call('mcp/consent', { name, projectId, digest, given })
  return <ConsentButtons key={`${name} ${digest}`} what="this server" consent={consent} onAnswer={answer} />
}

/** Asks about a project's own servers, one at a time. */
export function McpBanner({ projectId }: { projectId: ProjectId }) {
  const [server, ...others] = useApp(({ mcp }) =>
    mcp.filter((each) => each.projectId === projectId && each.state === 'awaiting-consent'),
  )
  if (!server?.settings) return null
  return (
    <Banner tone="warn" title="This project has its own MCP server" actions={<Consent server={server} />}>
      <Literal text={server.name} /> starts only once you trust it. {server.caution}
      {others.length > 0 && ` After this one, ${others.length} more will ask.`}
      <Definition transport={server.settings.transport} />
    </Banner>
  )
}

/** Of one project, or of all. */
export function AllowedTools({ projectId }: { projectId?: ProjectId }) {
  const projects = useApp((app) => app.projects)
  const tools = useApp(({ permissions }) =>
    permissions.tools.filter((tool) => !projectId || tool.projectId === projectId),
  )
  const hint =
    tools.length > 0
      ? 'These MCP tools run without asking.'
      : 'None. An MCP tool asks before each call, until you allow it there.'
  const entries = tools.map((tool) => (
    <Allowed
      key={tool.id}
      threadId={tool.threadId}
      detail={projectId ? undefined : `in ${projects.find(({ id }) => id === tool.projectId)?.name}`}
      onRevoke={() => call('tool/revoke', { id: tool.id })}
    >
      <Literal text={tool.tool} /> <span className="soft">of</span> <Literal text={tool.server} />
    </Allowed>
  ))
  return <Part title="Allowed tools" hint={hint} entries={entries} />
}
