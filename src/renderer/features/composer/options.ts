import { useMemo } from 'react'
import { type CommandId, commands } from '../../../shared/commands.ts'
import type { McpPrompt } from '../../../shared/mcp.ts'
import type { Thread } from '../../../shared/threads.ts'
import { useAnswer } from '../../connection/answer.ts'
import { call } from '../../connection/engine.ts'
import { useOffered } from '../../state/commands.ts'
import { matching, type Trigger } from './syntax.ts'

export type Option = { name: string; detail: string } & (
  | { kind: 'file'; path: string }
  | { kind: 'compact' }
  | { kind: 'command'; id: CommandId }
  | { kind: 'skill' }
  | { kind: 'prompt'; prompt: McpPrompt }
)

export interface Options {
  options: Option[]
  /** The best option for what is typed is not known yet. */
  waiting: boolean
  problems: string[]
}

const slashNames: [string, CommandId][] = [
  ['plan', 'composer/plan'],
  ['attach', 'composer/attach'],
  ['stop', 'turn/stop'],
  ['new', 'thread/new'],
  ['changes', 'inspector/toggle'],
  ['terminal', 'terminal/toggle'],
  ['land', 'thread/land'],
  ['rename', 'thread/rename'],
  ['archive', 'thread/archive'],
  ['search', 'history/search'],
  ['settings', 'settings'],
  ['shortcuts', 'shortcuts'],
]

const compact: Option = { kind: 'compact', name: 'compact', detail: 'Replace the model’s history with a summary' }

function fileOption(path: string): Option {
  const cut = path.lastIndexOf('/')
  return { kind: 'file', path, name: path.slice(cut + 1), detail: path.slice(0, Math.max(0, cut)) }
}

function useFiles({ id: threadId }: Thread, query: string | null): Options {
  const found = useAnswer(JSON.stringify(query), async () =>
    query === null ? [] : call('file/find', { threadId, query }),
  )
  const options = useMemo(() => found.latest?.map(fileOption) ?? [], [found.latest])
  return { options, waiting: found.waiting, problems: found.problem ? [found.problem] : [] }
}

/** Skills and prompts are asked for apart, each time the list opens, so that a slow server holds up nothing else. */
function useSlashes({ id: threadId, state }: Thread, query: string | null): Options {
  const open = query !== null
  const offered = useOffered()
  const skills = useAnswer(String(open), async () => (open ? call('skill/list', { threadId }) : undefined))
  const prompts = useAnswer(String(open), async () => (open ? call('mcp/prompts', { threadId }) : undefined))
  const all: Option[] = [
    ...(state === 'new' || state === 'running' ? [] : [compact]),
    ...slashNames
      .filter(([, id]) => offered[id])
      .map(([name, id]): Option => ({ kind: 'command', id, name, detail: commands[id].title })),
    ...(skills.value?.skills ?? []).map(({ name, description }): Option => ({
      kind: 'skill',
      name,
      detail: description,
    })),
    ...(prompts.value ?? []).map((prompt): Option => ({
      kind: 'prompt',
      prompt,
      name: `${prompt.server}:${prompt.name}`,
      detail: prompt.description,
    })),
  ]
  const options = open ? matching(all, query) : []
  const problems = [skills.problem, prompts.problem, ...(skills.value?.problems ?? [])]
  return {
    options,
    waiting: options.length === 0 && (skills.waiting || prompts.waiting),
    problems: query === '' ? problems.filter((problem) => problem !== null) : [],
  }
}

export function useOptions(thread: Thread, trigger: Trigger | null): Options {
  const files = useFiles(thread, trigger?.sign === '@' ? trigger.query : null)
  const slashes = useSlashes(thread, trigger?.sign === '/' ? trigger.query : null)
  if (!trigger) return { options: [], waiting: false, problems: [] }
  return trigger.sign === '@' ? files : slashes
}
