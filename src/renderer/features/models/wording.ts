import type { Api, ModelChoice, Provider } from '../../../shared/models.ts'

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

export const KEEP_KEY = 'Leave empty to keep the current key'

export const nameOf = ({ model, effort }: ModelChoice) => (effort ? `${model} · ${effort}` : model)
