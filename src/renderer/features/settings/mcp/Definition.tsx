import type { McpTransport, McpValue } from '../../../../shared/mcp.ts'
import { Literal } from '../../../ui/Revealed.tsx'
import { lineOf } from './commandLine.ts'
import './mcp.css'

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
    <span className="mcp-definition">
      {factsOf(transport).map(([verb, text = ''], index) => (
        <span key={index}>
          <small className="soft">{verb}</small> <Literal text={text} />
        </span>
      ))}
    </span>
  )
}
