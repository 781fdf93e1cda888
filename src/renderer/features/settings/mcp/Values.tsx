import { Plus, X } from 'lucide-react'
import { McpValue } from '../../../../shared/mcp.ts'
import { Button, IconButton } from '../../../ui/Button.tsx'
import { Input } from '../../../ui/Form.tsx'
import { Problem } from '../../../ui/Problem.tsx'

const sources: Record<McpValue['from'], string> = {
  text: 'Text',
  secret: 'Secret',
  environment: 'From your environment',
}

interface ValueProps {
  label: string
  from: McpValue['from']
  value: string | null
  onChange: (value: string) => void
}

function ValueInput({ label, from, value, onChange }: ValueProps) {
  const placeholders = { text: 'Value', secret: value === null ? 'Kept as it is' : 'Value', environment: 'Variable' }
  return (
    <Input
      mono
      aria-label={label}
      type={from === 'secret' ? 'password' : 'text'}
      placeholder={placeholders[from]}
      value={value ?? ''}
      onChange={onChange}
    />
  )
}

interface Props {
  noun: 'variable' | 'header'
  values: McpValue[]
  problem: string | undefined
  onChange: (values: McpValue[]) => void
}

/** A program's environment variables, or a request's headers. */
export function Values({ noun, values, problem, onChange }: Props) {
  return (
    <fieldset className="mcp-values" aria-label={`The ${noun}s`}>
      {values.map((entry, index) => {
        const change = (changes: Partial<McpValue>) => onChange(values.with(index, { ...entry, ...changes }))
        const which = `${noun} ${index + 1}`
        return (
          <div key={index} className="row">
            <Input
              mono
              aria-label={`Name of ${which}`}
              placeholder="Name"
              maxLength={256}
              value={entry.name}
              onChange={(name) => change({ name })}
            />
            <select
              className="input"
              aria-label={`Kind of ${which}`}
              value={entry.from}
              onChange={({ target }) =>
                change({ from: McpValue.shape.from.parse(target.value), value: entry.value ?? '' })
              }
            >
              {Object.entries(sources).map(([from, label]) => (
                <option key={from} value={from}>
                  {label}
                </option>
              ))}
            </select>
            {(noun === 'header' || entry.from !== 'environment') && (
              <ValueInput
                label={`Value of ${which}`}
                from={entry.from}
                value={entry.value}
                onChange={(value) => change({ value })}
              />
            )}
            <IconButton icon={X} label={`Remove ${which}`} onClick={() => onChange(values.toSpliced(index, 1))} />
          </div>
        )
      })}
      <Problem message={problem ?? null} />
      <div>
        <Button onClick={() => onChange([...values, { name: '', from: 'secret', value: '' }])}>
          <Plus />
          Add a {noun}
        </Button>
      </div>
    </fieldset>
  )
}
