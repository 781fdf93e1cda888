import type { McpServer, McpTool } from '../../../../shared/mcp.ts'
import { call } from '../../../connection/engine.ts'
import { attempt } from '../../../connection/problems.ts'
import { Button } from '../../../ui/Button.tsx'
import { Checkbox } from '../../../ui/Checkbox.tsx'
import { CopyButton } from '../../../ui/CopyButton.tsx'
import { Literal } from '../../../ui/Revealed.tsx'
import { Reading } from '../parts/Reading.tsx'

function Tool({ tool: { name, description, readOnly } }: { tool: McpTool }) {
  return (
    <span className="fill">
      <span className="row">
        <Literal text={name} /> {readOnly && <small className="end soft">claims to be read-only</small>}
      </span>
      <small className="settings-detail soft clip" title={description}>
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
    attempt(call('mcp/enableTool', { name: server.name, tool, enabled }).then(again))
  return (
    <ul className="mcp-tools settings-entries" aria-label="Tools">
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
    <div className="field">
      <div className="row">
        <b className="fill">Log</b>
        {log !== '' && <CopyButton text={log} label="Copy the log" />}
        <Button look="quiet" onClick={again}>
          Refresh
        </Button>
      </div>
      <textarea
        key={log}
        ref={scrollToEnd}
        className="input mono"
        aria-label="Log"
        rows={Math.min(8, log.split('\n').length)}
        readOnly
        placeholder="It has printed nothing yet."
        value={log}
      />
    </div>
  )
}

export function ServerDetails({ server }: { server: McpServer }) {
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
