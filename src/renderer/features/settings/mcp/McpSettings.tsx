import { ChevronDown } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import type { McpServer, McpSettings as ServerSettings, McpSource } from '../../../../shared/mcp.ts'
import { call } from '../../../connection/engine.ts'
import { attempt } from '../../../connection/problems.ts'
import { useApp } from '../../../state/appState.ts'
import { Button } from '../../../ui/Button.tsx'
import { MenuButton } from '../../../ui/Menu.tsx'
import { Part } from '../parts/Part.tsx'
import { Reading } from '../parts/Reading.tsx'
import { Section } from '../parts/Section.tsx'
import { AllowedTools } from './AllowedTools.tsx'
import { ImportDialog } from './ImportDialog.tsx'
import { ServerForm } from './ServerForm.tsx'
import { ServerRow } from './ServerRow.tsx'
import './mcp.css'

const start = (name: string) => attempt(call('mcp/restart', { name, projectId: null }))

function Servers({ servers }: { servers: McpServer[] }) {
  return (
    <ul className="mcp-servers">
      {servers.map((server) => (
        <ServerRow key={server.name} server={server} onSaved={start} />
      ))}
    </ul>
  )
}

function Presets({ taken, onPick }: { taken: McpServer[]; onPick: (settings: ServerSettings) => void }) {
  return (
    <Reading what="the presets" ask={() => call('mcp/presets', {})}>
      {(presets) => (
        <div className="mcp-pair">
          {presets
            .filter(({ settings }) => !taken.some(({ name }) => name === settings.name))
            .map(({ title, description, settings }) => (
              <button key={title} type="button" className="mcp-preset" onClick={() => onPick(settings)}>
                <b>Add {title}…</b> <small className="soft">{description}</small>
              </button>
            ))}
        </div>
      )}
    </Reading>
  )
}

function OwnServers() {
  const servers = useApp(({ mcp }) => mcp.filter(({ projectId }) => projectId === null))
  const withFile = useApp(({ projects, mcp }) =>
    projects.filter(({ id }) => mcp.some(({ projectId }) => projectId === id)),
  )
  const [adding, setAdding] = useState<{ initial: ServerSettings | null } | null>(null)
  const [source, setSource] = useState<McpSource | null>(null)
  const addButton = useRef<HTMLButtonElement>(null)

  function close(): void {
    setAdding(null)
    addButton.current?.focus()
  }

  function added(name: string): void {
    close()
    start(name)
  }

  const actions = (
    <>
      <MenuButton
        label="Import"
        trigger={
          <Button look="quiet">
            Import
            <ChevronDown />
          </Button>
        }
        entries={[
          { label: 'From Codex…', onSelect: () => setSource({ kind: 'codex' }) },
          ...withFile.map(({ id, name }) => ({
            label: `From the .mcp.json of ${name}…`,
            onSelect: () => setSource({ kind: 'project', projectId: id }),
          })),
        ]}
      />
      <Button ref={addButton} onClick={() => setAdding(adding ?? { initial: null })}>
        Add server…
      </Button>
    </>
  )
  return (
    <Part
      title="Your servers"
      hint={
        servers.length > 0
          ? 'Every project can use these.'
          : 'None yet. Add one, or import those that you use elsewhere.'
      }
      action={actions}
    >
      <Servers servers={servers} />
      {adding ? (
        <div className="settings-connect">
          <ServerForm initial={adding.initial} previous={null} onSaved={added} onClose={close} />
        </div>
      ) : (
        <Presets taken={servers} onPick={(initial) => setAdding({ initial })} />
      )}
      {source && <ImportDialog source={source} onClose={() => setSource(null)} />}
    </Part>
  )
}

export function McpSettings() {
  const servers = useApp(({ mcp }) => mcp)
  const projects = useApp((app) => app.projects)
  useEffect(() => attempt(call('mcp/refresh', {})), [])
  return (
    <Section title="MCP servers" hint="More tools for the model, and prompts that you can call with / in a message.">
      <div className="card">
        <OwnServers />
        {projects.map(({ id, name }) => {
          const its = servers.filter(({ projectId }) => projectId === id)
          return (
            its.length > 0 && (
              <Part
                key={id}
                title={`Servers of ${name}`}
                hint="From its .mcp.json. Each asks for your trust again when it changes."
              >
                <Servers servers={its} />
              </Part>
            )
          )
        })}
        <AllowedTools />
      </div>
    </Section>
  )
}
