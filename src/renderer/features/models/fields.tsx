import { CircleCheck, TriangleAlert } from 'lucide-react'
import type { ComponentProps } from 'react'
import { CHATGPT } from '../../../shared/chatgpt.ts'
import type { ModelChoice, ModelFacts, Provider } from '../../../shared/models.ts'
import type { Setup } from '../../../shared/setup.ts'
import { useCall } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { Chip } from '../../ui/Button.tsx'
import { Field } from '../../ui/Form.tsx'
import { counted } from '../../ui/format.ts'

export const keyStates: Record<Provider['key'], string> = {
  environment: 'key from the environment',
  typed: 'typed key',
  plan: 'signed in',
  none: 'no key',
  missing: 'key missing',
}

export const KEEP_KEY = 'Leave empty to keep the current key'

/** Names a choice. A plan's model goes by the name that it has in ChatGPT. */
export function useNameOf() {
  const titles = useApp(({ setup }) => setup.chatGpt.titles)
  return ({ provider, model, effort }: ModelChoice): string => {
    const title = (provider === CHATGPT && titles.find(({ name }) => name === model)?.title) || model
    return effort ? `${title} · ${effort}` : title
  }
}

/** The result of a test that passed. */
export function Connected({ models }: { models: string[] }) {
  return (
    <output className="remark good">
      <CircleCheck />
      {models.length > 0
        ? `The connection works. The server lists ${counted(models.length, 'model')}.`
        : 'The connection works, but the server lists no models. Type a model’s name.'}
    </output>
  )
}

const storageHints: Record<Setup['keyStorage'], string> = {
  keychain: 'A typed key is kept in the system’s keychain.',
  memory: 'A typed key is kept in memory, only until Warrant ends.',
}

type KeyProps = Pick<ComponentProps<typeof Field>, 'placeholder' | 'problem' | 'value' | 'onChange'>

export function KeyField(props: KeyProps) {
  const keyStorage = useApp(({ setup }) => setup.keyStorage)
  return <Field label="API key" type="password" hint={storageHints[keyStorage]} {...props} />
}

const SHOWN = 12

interface Props {
  names: string[]
  /** Narrows the names, unless it is one of them. */
  typed: string
  chosen: string | undefined
  onPick: (name: string) => void
  titleOf?: (name: string) => string
}

export function Suggestions({ names, typed, chosen, onPick, titleOf = (name) => name }: Props) {
  const wanted = names.includes(typed) ? '' : typed.trim().toLowerCase()
  const matching = [...new Set(names)].filter((name) => `${name}\n${titleOf(name)}`.toLowerCase().includes(wanted))
  if (matching.length === 0) return null
  return (
    <div className="suggestions row wrap gap-6">
      {matching.slice(0, SHOWN).map((name) => (
        <Chip
          key={name}
          className={name === chosen ? 'accent' : ''}
          aria-pressed={name === chosen}
          title={name}
          onClick={() => onPick(name)}
        >
          <span className="clip">{titleOf(name)}</span>
        </Chip>
      ))}
      {matching.length > SHOWN && <small className="soft">{matching.length - SHOWN} more: type to narrow</small>}
    </div>
  )
}

/** A local server loads a model to describe it, so this is only for one that the user has chosen. */
export function useFacts({ provider, model }: ModelChoice) {
  return useCall('model/describe', { provider, model })
}

export function WindowWarning({ facts }: { facts: ModelFacts | undefined }) {
  if (!facts?.warning) return null
  return (
    <output className="remark warn">
      <TriangleAlert />
      <span className="prose">{facts.warning}</span>
    </output>
  )
}

export function WarningFor({ choice }: { choice: ModelChoice }) {
  return <WindowWarning facts={useFacts(choice).value} />
}
