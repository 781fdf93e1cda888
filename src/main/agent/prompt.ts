import { readFileSync } from 'node:fs'
import { release, type } from 'node:os'
import bundled from '../../../resources/instructions.md?raw'
import type { Mode, SandboxStatus } from '../../shared/access.ts'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { Note } from '../../shared/notes.ts'
import type { Config } from '../config/config-file.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Granted } from '../sandbox/backend.ts'
import type { Message } from '../store/history.ts'
import { textOf } from '../system/text.ts'
import type { Tool } from '../tools/tool.ts'

export function instructionsFor({ model_instructions_file: name }: Config, warrantHome: WarrantHome, editing: Tool[]) {
  if (!name) return bundled.replace('{edit tools}', editing.map(({ spec }) => spec.name).join(' or '))
  try {
    return textOf(readFileSync(warrantHome.resolve(warrantHome.root, name)))
  } catch (error) {
    throw new Refusal(`Cannot read the model_instructions_file that config.toml names: ${messageOf(error)}`)
  }
}

/** Tags tell Warrant's own messages from what the user typed. */
export function contextMessage(
  role: Message['role'],
  source: Exclude<Message['source'], 'user'>,
  text: string,
): Message {
  return { kind: 'message', role, source, text: text && `<${source}>\n${text}\n</${source}>` }
}

const SANDBOX =
  'Commands run in a sandbox that shows the system, the toolchains and the granted folders. They share a private ' +
  '$TMPDIR and localhost. Git can commit, but its config and hooks are read-only. The network is reached through ' +
  'a proxy, which asks the user about each new host or localhost server of theirs: just run the command.'
const BEYOND = 'For another folder use request_access. Use require_escalated only for what cannot work in the sandbox.'

const NAMED_CHECKS = 12

const PLANNING =
  'Plan mode: explore, change nothing, and end by calling propose_plan. You can make changes once the user approves.'

const MODES: Record<Mode, string> = {
  'read-only': `Mode: read only. ${SANDBOX} Nothing in the project can be changed, and no command can leave the sandbox.`,
  ask: `Mode: ask. The user approves each command and patch. ${SANDBOX} ${BEYOND}`,
  auto: `Mode: auto. ${SANDBOX} ${BEYOND}`,
  'full-access': 'Mode: full access. There is no sandbox and nothing is asked, so keep to what the task needs.',
}

interface Bounds {
  mode: Mode
  grants: Granted[]
  sandbox: SandboxStatus
  /** False in a headless run. */
  attended: boolean
  checks: { command: string; required: boolean }[]
  planning: boolean
}

export function permissionsMessage({ mode, grants, sandbox, attended, checks, planning }: Bounds): Message {
  const limited = mode !== 'full-access'
  const lines = [
    limited && sandbox.state === 'off'
      ? `Mode: ${mode}. No sandbox can start here, so each command needs the user's approval.`
      : MODES[mode],
    ...new Set(grants.map(({ path, access }) => `Granted (${access}): ${JSON.stringify(path)}`).toSorted()),
    ...checks
      .slice(0, NAMED_CHECKS)
      .map(
        ({ command, required }) =>
          `${required ? 'Required check' : 'Check'}, which Warrant runs when you finish: ${command}`,
      ),
    ...(checks.length > NAMED_CHECKS ? [`And ${checks.length - NAMED_CHECKS} more checks, in other packages.`] : []),
    ...(planning ? [PLANNING] : []),
    ...(limited && !attended ? ['This run is headless: whatever needs approval is denied.'] : []),
  ]
  return contextMessage('developer', 'permissions', lines.join('\n'))
}

export function environmentMessage(cwd: string, ofWorktree: string[], now: Date): Message {
  const date = [now.getFullYear(), now.getMonth() + 1, now.getDate()]
    .map((part) => String(part).padStart(2, '0'))
    .join('-')
  return contextMessage(
    'user',
    'environment',
    [
      `Working folder: ${JSON.stringify(cwd)}`,
      ...ofWorktree,
      `Shell: bash\nSystem: ${type()} ${release()}\nDate: ${date}`,
    ].join('\n'),
  )
}

export function notesMessage(notes: Note[]): Message {
  const lines = notes.map(({ threadId, text }) => `- (${threadId ? 'this thread' : 'the project'}) ${text}`)
  return contextMessage('user', 'notes', lines.join('\n'))
}
