import { CHATGPT } from '../../shared/chatgpt.ts'
import { Refusal } from '../../shared/errors.ts'
import type { Handlers, Params } from '../../shared/methods.ts'
import { readConfig } from '../config/config-file.ts'
import { tableOf } from '../models/providers.ts'
import type { Engine } from './engine.ts'

export function chatGptHandlers({ warrantHome, connections, providers, chatGpt, overview }: Engine) {
  function signIn({ account, asDefault, port = 0 }: Params<'chatgpt/signIn'>): Promise<string> {
    if (tableOf(readConfig(warrantHome), CHATGPT)?.base_url)
      throw new Refusal(`config.toml has a provider of its own under the name "${CHATGPT}". Rename that first.`)
    return chatGpt.begin(account, port, async () => {
      const [first, ...others] = await providers.list(CHATGPT)
      if (!first) throw new Refusal('the plan lists none')
      const { defaultModel: now } = connections.status()
      const stays = now?.provider === CHATGPT ? [first, ...others].includes(now.model) : now && !asDefault
      if (!stays) await providers.setDefault({ provider: CHATGPT, model: first, effort: now?.effort ?? null })
    })
  }

  /** The window may count on the events that come before a reply. */
  const published = async <Value>(work: Value | Promise<Value>): Promise<Value> => {
    const value = await work
    await overview.settled()
    return value
  }

  return {
    'chatgpt/signIn': (params) => published(signIn(params)),
    'chatgpt/wait': ({ known }) => published(chatGpt.wait(known)),
    'chatgpt/cancel': () => published(chatGpt.cancel()),
    'chatgpt/signOut': () => published(chatGpt.signOut()),
    'chatgpt/noticed': () => published(chatGpt.noticed()),
  } satisfies Partial<Handlers>
}
