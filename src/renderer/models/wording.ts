import type { Api, ModelChoice, Provider } from '../../shared/models.ts'
import type { Setup } from '../../shared/setup.ts'

export const apiNames: Record<Api, string> = {
  responses: 'Responses',
  chat: 'Chat Completions',
  anthropic: 'Anthropic Messages',
}

export const keyStates: Record<Provider['key'], string> = {
  environment: 'key from the environment',
  typed: 'typed key',
  none: 'no key',
  missing: 'key missing',
}

export const storageHints: Record<Setup['keyStorage'], string> = {
  keychain: 'A typed key is kept in the system’s keychain.',
  memory: 'A typed key is kept in memory, only until Warrant ends.',
}

export const nameOf = ({ model, effort }: ModelChoice) => (effort ? `${model} · ${effort}` : model)
