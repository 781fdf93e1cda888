import { ChevronRight, Plus, X } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { type McpSettings, McpValue } from '../../../../shared/mcp.ts'
import { call, useAction } from '../../../connection/calls.ts'
import { useApp } from '../../../state/appState.ts'
import { Button, IconButton } from '../../../ui/Button.tsx'
import { Checkbox, Choices, Dropdown, Field, Form, Input, optionsOf, Select } from '../../../ui/Form.tsx'
import { Problem } from '../../../ui/Status.tsx'
import { type Problems, problemsOf, refusedAt, settingsOf, type Typed, typedOf } from './form.ts'

const sources = optionsOf(McpValue.shape.from.options, {
  text: 'Text',
  secret: 'Secret',
  environment: 'From your environment',
})

function placeholderOf({ from, value }: McpValue): string {
  if (from === 'environment') return 'Variable'
  return from === 'secret' && value === null ? 'Kept as it is' : 'Value'
}

interface ValuesProps extends Bound<McpValue[]> {
  noun: 'variable' | 'header'
}

/** A program's environment variables, or a request's headers. */
function Values({ noun, value: values, problem, onChange }: ValuesProps) {
  function row(entry: McpValue, index: number) {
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
        <Dropdown
          aria-label={`Kind of ${which}`}
          options={sources}
          value={entry.from}
          onChange={(from) => change({ from, value: entry.value ?? '' })}
        />
        {(noun === 'header' || entry.from !== 'environment') && (
          <Input
            mono
            aria-label={`Value of ${which}`}
            type={entry.from === 'secret' ? 'password' : 'text'}
            placeholder={placeholderOf(entry)}
            value={entry.value ?? ''}
            onChange={(value) => change({ value })}
          />
        )}
        <IconButton icon={X} label={`Remove ${which}`} onClick={() => onChange(values.toSpliced(index, 1))} />
      </div>
    )
  }
  return (
    <fieldset className="mcp-values grid" aria-label={`The ${noun}s`}>
      {values.map(row)}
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

interface Fields {
  typed: Typed
  change: (changes: Partial<Typed>) => void
  /** The props of the control for one field. */
  bound: <Key extends keyof Typed>(key: Key) => Bound<Typed[Key]>
}

interface Bound<Value> {
  value: Value
  problem: string | undefined
  onChange: (value: Value) => void
}

function Program({ bound }: Fields) {
  return (
    <>
      <Field
        label="Command"
        mono
        placeholder="npx -y PACKAGE"
        hint="Put quotes around an argument with spaces. No shell reads it, so ~ and $ are not expanded."
        {...bound('line')}
      />
      <Values noun="variable" {...bound('env')} />
    </>
  )
}

function Address({ typed: { token }, change, bound }: Fields) {
  return (
    <>
      <Field label="URL" mono placeholder="https://HOST/mcp" {...bound('url')} />
      <Select
        label="Authorisation"
        value={token?.from ?? null}
        onChange={(from) => change({ token: from && { from, value: '' } })}
        options={[
          { value: null, label: 'No token, or sign in when the server asks' },
          { value: 'secret', label: 'A bearer token' },
          { value: 'environment', label: 'A bearer token from your environment' },
        ]}
      />
      {token && (
        <Field
          label={token.from === 'secret' ? 'Token' : 'The token’s variable'}
          mono
          type={token.from === 'secret' ? 'password' : 'text'}
          placeholder={token.value === null ? 'Kept as it is' : undefined}
          problem={bound('token').problem}
          value={token.value ?? ''}
          onChange={(value) => change({ token: { ...token, value } })}
        />
      )}
      <Values noun="header" {...bound('headers')} />
    </>
  )
}

function More({ typed, change, bound }: Fields) {
  return (
    <>
      <div className="mcp-pair">
        <Field label="Seconds to start" inputMode="decimal" placeholder="10" {...bound('startup')} />
        <Field label="Seconds for a call" inputMode="decimal" placeholder="60" {...bound('call')} />
      </div>
      {typed.kind === 'stdio' && (
        <>
          <Field label="Working folder" mono placeholder="An empty folder of Warrant’s" {...bound('cwd')} />
          <Checkbox checked={typed.trustWritable} onChange={(trustWritable) => change({ trustWritable })}>
            Start it even from a folder where the agent can write, and so could change it
          </Checkbox>
        </>
      )}
      <Checkbox checked={typed.required} onChange={(required) => change({ required })}>
        Required: a turn fails unless it starts
      </Checkbox>
    </>
  )
}

const kinds = [
  { value: 'stdio', label: 'A program', detail: 'Over stdio. It runs outside the sandbox, with your rights.' },
  { value: 'http', label: 'An address', detail: 'Over HTTP. It sees what the model sends to its tools.' },
] as const

interface Props {
  initial: McpSettings | null
  /** The name of the server that is being edited. */
  previous: string | null
  onSaved: (name: string) => void
  onClose: () => void
}

export function ServerForm({ initial, previous, onSaved, onClose }: Props) {
  const taken = useApp(({ mcp }) =>
    mcp.filter(({ name, projectId }) => !projectId && name !== previous).map(({ name }) => name),
  )
  const keyStorage = useApp(({ setup }) => setup.keyStorage)
  const [typed, setTyped] = useState(() => typedOf(initial))
  const [problems, setProblems] = useState<Problems>({})
  const [more, setMore] = useState(false)
  const { busy, problem, run } = useAction()
  const form = useRef<HTMLFormElement>(null)
  const secrets = typed.kind === 'stdio' ? typed.env : [typed.token, ...typed.headers]

  useEffect(() => form.current?.querySelector('input')?.focus(), [])

  function change(changes: Partial<Typed>): void {
    setTyped({ ...typed, ...changes })
    setProblems(Object.fromEntries(Object.entries(problems).filter(([key]) => !(key in changes))))
  }

  function show(found: Problems): void {
    flushSync(() => {
      setProblems(found)
      if (found.startup || found.call) setMore(true)
    })
    form.current?.querySelector<HTMLElement>('[aria-invalid]')?.focus()
  }

  function refused(error: unknown): void {
    const found = refusedAt(error)
    if (!found) throw error
    show(found)
  }

  function save(then: (name: string) => void): void {
    const found = problemsOf(typed, taken)
    show(found)
    if (Object.values(found).some(Boolean)) return
    const settings = settingsOf(typed)
    run(() => call('mcp/save', { previous, settings }).then(() => then(settings.name), refused))
  }

  const bound: Fields['bound'] = (key) => ({
    value: typed[key],
    problem: problems[key],
    onChange: (value) => change({ [key]: value }),
  })
  const fields = { typed, change, bound }
  return (
    <Form ref={form} aria-label={previous ? `Edit ${previous}` : 'Add a server'} onSubmit={() => save(onSaved)}>
      <Field label="Name" placeholder="docs" maxLength={200} {...bound('name')} />
      <Choices legend="It is" across options={kinds} {...bound('kind')} />
      {typed.kind === 'stdio' ? <Program {...fields} /> : <Address {...fields} />}
      {secrets.some((value) => value?.from === 'secret') && (
        <small className="soft">
          A secret stays out of config.toml, and is kept{' '}
          {keyStorage === 'keychain' ? 'in the system’s keychain' : 'in memory, only until Warrant ends'}.
        </small>
      )}
      <button type="button" className="mcp-more row gap-4 soft" aria-expanded={more} onClick={() => setMore(!more)}>
        <ChevronRight className="chevron" />
        More options
      </button>
      {more && <More {...fields} />}
      <Problem message={problem} />
      <div className="end row">
        <Button onClick={onClose}>Cancel</Button>
        {!previous && (
          <Button disabled={busy} onClick={() => save(onClose)}>
            Add only
          </Button>
        )}
        <Button look="primary" type="submit" disabled={busy}>
          {previous ? 'Save' : 'Add and start'}
        </Button>
      </div>
    </Form>
  )
}
