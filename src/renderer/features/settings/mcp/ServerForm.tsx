import { ChevronRight } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import type { McpSettings } from '../../../../shared/mcp.ts'
import { call } from '../../../connection/engine.ts'
import { useAction } from '../../../connection/problems.ts'
import { useApp } from '../../../state/appState.ts'
import { Button } from '../../../ui/Button.tsx'
import { Checkbox } from '../../../ui/Checkbox.tsx'
import { Choices } from '../../../ui/Choices.tsx'
import { Field, Select } from '../../../ui/Field.tsx'
import { Form } from '../../../ui/Form.tsx'
import { Problem } from '../../../ui/Problem.tsx'
import { type Problems, problemsOf, refusedAt, settingsOf, type Typed, typedOf } from './form.ts'
import { Values } from './Values.tsx'

interface Fields {
  typed: Typed
  problems: Problems
  change: (changes: Partial<Typed>) => void
}

const bound = ({ typed, problems, change }: Fields, key: 'name' | 'line' | 'url' | 'startup' | 'call') => ({
  value: typed[key],
  problem: problems[key],
  onChange: (value: string) => change({ [key]: value }),
})

function Program(fields: Fields) {
  const { typed, problems, change } = fields
  return (
    <>
      <Field
        label="Command"
        mono
        placeholder="npx -y PACKAGE"
        hint="Put quotes around an argument with spaces. No shell reads it, so ~ and $ are not expanded."
        {...bound(fields, 'line')}
      />
      <Values noun="variable" values={typed.env} problem={problems.env} onChange={(env) => change({ env })} />
    </>
  )
}

function Address(fields: Fields) {
  const { typed, problems, change } = fields
  const { token } = typed
  return (
    <>
      <Field label="URL" mono placeholder="https://HOST/mcp" {...bound(fields, 'url')} />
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
          problem={problems.token}
          value={token.value ?? ''}
          onChange={(value) => change({ token: { ...token, value } })}
        />
      )}
      <Values
        noun="header"
        values={typed.headers}
        problem={problems.headers}
        onChange={(headers) => change({ headers })}
      />
    </>
  )
}

function More(fields: Fields) {
  const { typed, change } = fields
  return (
    <>
      <div className="mcp-pair">
        <Field label="Seconds to start" inputMode="decimal" placeholder="10" {...bound(fields, 'startup')} />
        <Field label="Seconds for a call" inputMode="decimal" placeholder="60" {...bound(fields, 'call')} />
      </div>
      {typed.kind === 'stdio' && (
        <>
          <Field
            label="Working folder"
            mono
            placeholder="An empty folder of Warrant’s"
            value={typed.cwd}
            onChange={(cwd) => change({ cwd })}
          />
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

  const fields = { typed, problems, change }
  return (
    <Form ref={form} aria-label={previous ? `Edit ${previous}` : 'Add a server'} onSubmit={() => save(onSaved)}>
      <Field label="Name" placeholder="docs" maxLength={200} {...bound(fields, 'name')} />
      <Choices<Typed['kind']>
        legend="It is"
        across
        value={typed.kind}
        onChange={(kind) => change({ kind })}
        options={[
          { value: 'stdio', label: 'A program', detail: 'Over stdio. It runs outside the sandbox, with your rights.' },
          { value: 'http', label: 'An address', detail: 'Over HTTP. It sees what the model sends to its tools.' },
        ]}
      />
      {typed.kind === 'stdio' ? <Program {...fields} /> : <Address {...fields} />}
      {secrets.some((value) => value?.from === 'secret') && (
        <small className="soft">
          A secret stays out of config.toml, and is kept{' '}
          {keyStorage === 'keychain' ? 'in the system’s keychain' : 'in memory, only until Warrant ends'}.
        </small>
      )}
      <button type="button" className="mcp-more row soft" aria-expanded={more} onClick={() => setMore(!more)}>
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
