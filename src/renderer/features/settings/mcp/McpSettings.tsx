import { ChevronDown } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import type { McpImport, McpServer, McpSettings as ServerSettings, McpSource } from '../../../../shared/mcp.ts'
import { showFailure, call, useAction } from '../../../connection/calls.ts'
import { useApp } from '../../../state/appState.ts'
import { Button } from '../../../ui/Button.tsx'
import { Checkbox } from '../../../ui/Form.tsx'
import { counted } from '../../../ui/format.ts'
import { Literal } from '../../../ui/Literal.tsx'
import { MenuButton } from '../../../ui/Menu.tsx'
import { Actions, Modal } from '../../../ui/Modal.tsx'
import { Problem } from '../../../ui/Status.tsx'
import { Part, Reading, Section } from '../parts.tsx'
import { AllowedTools, Definition } from './Consent.tsx'
import { ServerForm } from './ServerForm.tsx'
import { ServerRow } from './ServerRow.tsx'
import '../settings.css'

interface Props {
  source: McpSource
  onClose: () => void
}

interface PreviewProps extends Props {
  preview: McpImport
  again: () => void
}

function Preview({ source, preview: { file, digest, servers }, again, onClose }: PreviewProps) {
  const fresh = servers.filter(({ problem, exists }) => !problem && !exists)
  const [picked, setPicked] = useState(fresh.map(({ name }) => name))
  const { busy, problem, run } = useAction()
  const keyStorage = useApp(({ setup }) => setup.keyStorage)
  const copy = () => call('mcp/import', { source, digest, names: picked }).then(onClose).finally(again)
  return (
    <>
      <p className="soft">
        <Literal text={file} />{' '}
        {servers.length > 0
          ? 'has these. Imported, they serve every project, and a program runs outside the sandbox.'
          : 'names no server. Add one yourself instead.'}
      </p>
      <ul className="entries mcp-tools optional">
        {servers.map(({ name, settings, problem: fault, exists }) => (
          <li key={name}>
            {fault === null && settings ? (
              <Checkbox
                checked={picked.includes(name)}
                onChange={(wanted) => setPicked(wanted ? [...picked, name] : picked.filter((each) => each !== name))}
              >
                <span className="fill">
                  <b>{name}</b> {exists && <small className="warn">replaces yours of this name</small>}
                  <Definition transport={settings.transport} />
                </span>
              </Checkbox>
            ) : (
              <>
                <b>{name}</b>
                <Problem message={fault} />
              </>
            )}
          </li>
        ))}
      </ul>
      {keyStorage === 'memory' && servers.length > 0 && (
        <small className="soft">
          There is no keychain here, so a value that looks secret is kept only until Warrant ends.
        </small>
      )}
      <Actions problem={problem}>
        <Button onClick={onClose}>Cancel</Button>
        <Button look="primary" disabled={busy || picked.length === 0} onClick={() => run(copy)}>
          Import {counted(picked.length, 'server')}
        </Button>
      </Actions>
    </>
  )
}

function ImportDialog({ source, onClose }: Props) {
  return (
    <Modal title="Import MCP servers" onClose={onClose}>
      <Reading what="the file" ask={() => call('mcp/previewImport', { source })}>
        {(preview, again) => <Preview source={source} preview={preview} again={again} onClose={onClose} />}
      </Reading>
    </Modal>
  )
}

const start = (name: string) => showFailure(call('mcp/restart', { name, projectId: null }))

function Servers({ servers }: { servers: McpServer[] }) {
  return (
    <ul className="box optional">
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
        <div className="mcp-pair optional">
          {presets
            .filter(({ settings }) => !taken.some(({ name }) => name === settings.name))
            .map(({ title, description, settings }) => (
              <button
                key={title}
                type="button"
                className="mcp-preset grid gap-0 box hoverable"
                onClick={() => onPick(settings)}
              >
                <b className="medium">Add {title}…</b> <small className="soft">{description}</small>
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
  const hint =
    servers.length > 0 ? 'Every project can use these.' : 'None yet. Add one, or import those that you use elsewhere.'

  return (
    <Part title="Your servers" hint={hint} action={actions}>
      <Servers servers={servers} />
      {adding ? (
        <div className="settings-connect box">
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
  useEffect(() => showFailure(call('mcp/refresh', {})), [])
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
