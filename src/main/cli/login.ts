import { spawn } from 'node:child_process'
import path from 'node:path'
import { CHATGPT, PLAN_NOTICE, USAGE_PAGE, type ChatGptStatus } from '../../shared/chatgpt.ts'
import { Refusal, UsageError } from '../../shared/errors.ts'
import { findProgram } from '../system/programs.ts'
import { withClient } from './client.ts'
import { quitSignal } from './signals.ts'
import { printable } from './text-output.ts'

export interface LoginOptions {
  account?: string
  newAccount?: true
  default?: true
  port: number
  browser: boolean
}

/** The address has been printed, so a machine without a browser is no fault. */
function openInBrowser(url: string): void {
  const { SystemRoot = 'C:\\Windows', DISPLAY, WAYLAND_DISPLAY } = process.env
  const openers: Partial<Record<NodeJS.Platform, () => (string | null)[]>> = {
    darwin: () => [findProgram('open')],
    win32: () => [path.join(SystemRoot, 'System32', 'rundll32.exe'), 'url.dll,FileProtocolHandler'],
    linux: () => [DISPLAY || WAYLAND_DISPLAY ? findProgram('xdg-open') : null],
  }
  const [program, flag] = openers[process.platform]?.() ?? []
  if (!program) return
  const child = spawn(program, flag ? [flag, url] : [url], { stdio: 'ignore', detached: true })
  child.on('error', () => {}).unref()
}

function accountFor({ accounts }: ChatGptStatus, { account: email, newAccount }: LoginOptions): string | null {
  if (newAccount) return null
  if (email === undefined) return accounts[0]?.id ?? null
  const known = accounts.find((account) => account.email?.toLowerCase() === email.toLowerCase())
  if (!known) throw new UsageError(`${email} has never been signed in here. Use --new-account.`)
  return known.id
}

export function login(options: LoginOptions): Promise<number> {
  const say = (text: string) => console.error(printable(text))
  return withClient({}, async (client) => {
    const account = accountFor(await client.call('chatgpt/wait', { known: null }), options)
    let interrupted = false
    void quitSignal().then(() => ((interrupted = true), client.call('chatgpt/cancel', {})))
    const page = await client.call('chatgpt/signIn', { account, asDefault: options.default, port: options.port })
    say(`Continue with ChatGPT in your browser. If it does not open, go to:\n\n${page}\n`)
    if (options.browser) openInBrowser(page)

    let status = await client.call('chatgpt/wait', { known: null })
    for (; status.page; status = await client.call('chatgpt/wait', { known: status.problem }))
      say(`warning: ${status.problem}`)
    if (status.problem) {
      say(`error: ${status.problem}`)
      if (!interrupted && status.accounts.length > 0) say('For another account or workspace, add --new-account.')
      return interrupted ? 130 : 1
    }

    const { defaultModel } = await client.call('headless/setup', {})
    const email = status.accounts[0]?.email
    const lines = [
      `Signed in to ChatGPT${email ? ` as ${email}` : ''}.`,
      defaultModel?.provider === CHATGPT
        ? `The default model is ${defaultModel.model}, on your plan.`
        : `The default model stays ${defaultModel?.model} from ${defaultModel?.provider}. To use your plan instead, add --default.`,
      ...(status.notice ? [`${PLAN_NOTICE}\n${USAGE_PAGE}`] : []),
    ]
    console.log(printable(lines.join('\n')))
    if (status.notice) await client.call('chatgpt/noticed', {})
    return 0
  })
}

export function logout(): Promise<number> {
  return withClient({}, async (client) => {
    const { signedIn } = await client.call('chatgpt/wait', { known: null })
    const { problem } = await client.call('chatgpt/signOut', {})
    if (problem) throw new Refusal(printable(problem))
    console.log(signedIn ? 'Signed out of ChatGPT.' : 'You are not signed in to ChatGPT.')
    return 0
  })
}
