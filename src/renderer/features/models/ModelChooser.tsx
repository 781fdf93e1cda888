import { useState } from 'react'
import { CHATGPT } from '../../../shared/chatgpt.ts'
import { Effort, type ModelChoice, type ModelFacts, type Provider } from '../../../shared/models.ts'
import { useAction, useCall } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { Field, Form, Select } from '../../ui/Form.tsx'
import { formatCount } from '../../ui/format.ts'
import { Problem } from '../../ui/Status.tsx'
import { keyStates, Suggestions, useFacts, useNameOf, WindowWarning } from './fields.tsx'
import './models.css'

interface ModelsProps {
  provider: Provider
  chosen: string | undefined
  onPick: (model: string) => void
}

function Models({ provider, chosen, onPick }: ModelsProps) {
  const suggested = useApp(({ setup }) => setup.presets.find(({ id }) => id === provider.preset)?.suggestedModels ?? [])
  const listed = useCall('model/list', { provider: provider.id })
  const [typed, setTyped] = useState('')
  const nameOf = useNameOf()
  const titleOf = (model: string) => nameOf({ provider: provider.id, model, effort: null })
  const names = [...suggested, ...(listed.value ?? [])]
  return (
    <Form onSubmit={() => onPick(names.find((name) => titleOf(name) === typed.trim()) ?? typed.trim())}>
      <Field
        label="Model"
        placeholder={listed.waiting ? 'Asking the server for its models…' : 'Search, or type any name'}
        maxLength={256}
        value={typed}
        onChange={setTyped}
        verb="Use"
      />
      <Suggestions
        names={chosen === undefined || names.includes(chosen) ? names : [chosen, ...names]}
        typed={typed}
        chosen={chosen}
        onPick={onPick}
        titleOf={titleOf}
      />
      <Problem message={listed.problem} />
    </Form>
  )
}

function summaryOf({ contextWindow, priced, efforts }: ModelFacts): string {
  return [
    contextWindow === null ? 'Context window unknown.' : `Context window of ${formatCount(contextWindow)} tokens.`,
    ...(priced ? [] : ['Price unknown.']),
    ...(efforts.length > 0 ? [] : ['It is not known to reason, so it may ignore or refuse an effort.']),
  ].join(' ')
}

function Tuning({ choice, onChoose }: { choice: ModelChoice; onChoose: (choice: ModelChoice) => void }) {
  const { value: facts, problem } = useFacts(choice)
  const offered = Effort.options.filter(
    (effort) => effort === choice.effort || (facts && (facts.efforts.length === 0 || facts.efforts.includes(effort))),
  )
  return (
    <div className="stack gap-6">
      <Select
        label="Reasoning effort"
        value={choice.effort}
        onChange={(effort) => onChoose({ ...choice, effort })}
        options={[{ value: null, label: 'The model’s default' }, ...offered.map((value) => ({ value, label: value }))]}
      />
      {problem === null && <small className="soft">{facts ? summaryOf(facts) : `Asking about ${choice.model}…`}</small>}
      <WindowWarning facts={facts} />
      <Problem message={problem} />
    </div>
  )
}

const optionOf = ({ id, name, key, preset }: Provider) => ({
  value: id,
  label: key === 'missing' ? `${name} (${preset === CHATGPT ? 'signed out' : keyStates[key]})` : name,
})

interface Props {
  choice: ModelChoice | null
  onChoose: (choice: ModelChoice) => Promise<void>
}

/** A model or an effort is taken as soon as it is picked. Picking a provider only shows its models. */
export function ModelChooser({ choice, onChoose }: Props) {
  const providers = useApp(({ setup }) => setup.providers)
  const [viewedId, setViewedId] = useState<string>()
  const { problem, run } = useAction()
  const viewed = providers.find(({ id }) => id === (viewedId ?? choice?.provider)) ?? providers[0]
  if (!viewed) return <p className="soft">No provider is connected yet.</p>
  const current = choice?.provider === viewed.id ? choice : null
  const choose = (chosen: ModelChoice) => run(() => onChoose(chosen))
  return (
    <div className="stack">
      <Select label="Provider" options={providers.map(optionOf)} value={viewed.id} onChange={setViewedId} />
      <Models
        key={viewed.id}
        provider={viewed}
        chosen={current?.model}
        onPick={(model) => choose({ provider: viewed.id, model, effort: current?.effort ?? null })}
      />
      {current && <Tuning choice={current} onChoose={choose} />}
      <Problem message={problem} />
    </div>
  )
}
