import { useState } from 'react'
import type { McpImport, McpSource } from '../../../../shared/mcp.ts'
import { call } from '../../../connection/engine.ts'
import { useAction } from '../../../connection/problems.ts'
import { useApp } from '../../../state/appState.ts'
import { Button } from '../../../ui/Button.tsx'
import { Checkbox } from '../../../ui/Checkbox.tsx'
import { Modal } from '../../../ui/Modal.tsx'
import { counted } from '../../../ui/numbers.ts'
import { Problem } from '../../../ui/Problem.tsx'
import { Literal } from '../../../ui/Revealed.tsx'
import { Reading } from '../parts/Reading.tsx'
import { Definition } from './Definition.tsx'

interface Props {
  source: McpSource
  onClose: () => void
}

function Preview({
  source,
  preview: { file, digest, servers },
  again,
  onClose,
}: Props & { preview: McpImport; again: () => void }) {
  const [picked, setPicked] = useState(
    servers.filter(({ problem, exists }) => !problem && !exists).map(({ name }) => name),
  )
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
      <ul className="settings-entries mcp-tools">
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
      <Problem message={problem} />
      <div className="modal-actions row">
        <Button onClick={onClose}>Cancel</Button>
        <Button look="primary" disabled={busy || picked.length === 0} onClick={() => run(copy)}>
          Import {counted(picked.length, 'server')}
        </Button>
      </div>
    </>
  )
}

export function ImportDialog({ source, onClose }: Props) {
  return (
    <Modal title="Import MCP servers" onClose={onClose}>
      <div className="stack">
        <Reading what="the file" ask={() => call('mcp/previewImport', { source })}>
          {(preview, again) => <Preview source={source} preview={preview} again={again} onClose={onClose} />}
        </Reading>
      </div>
    </Modal>
  )
}
