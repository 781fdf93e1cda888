import { File } from 'lucide-react'
import { useState } from 'react'
import { type CommandId, commands } from '../../../shared/commands.ts'
import type { McpPrompt } from '../../../shared/mcp.ts'
import type { Thread } from '../../../shared/threads.ts'
import { useCall } from '../../connection/calls.ts'
import { useOffered } from '../../state/commands.ts'
import { Field } from '../../ui/Form.tsx'
import { Confirm } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Status.tsx'
import { matching, type Trigger } from './syntax.ts'

export type Option = { name: string; detail: string } & (
  | { kind: 'file'; path: string }
  | { kind: 'compact' }
  | { kind: 'command'; id: CommandId }
  | { kind: 'skill' }
  | { kind: 'prompt'; prompt: McpPrompt }
)

interface Options {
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
  const found = useCall('file/find', query === null ? null : { threadId, query })
  const options = found.latest?.map(fileOption) ?? []
  return { options, waiting: found.waiting, problems: found.problem ? [found.problem] : [] }
}

/** Skills and prompts are asked for apart, each time the list opens, so that a slow server holds up nothing else. */
function useSlashes({ id: threadId, state }: Thread, query: string | null): Options {
  const open = query !== null
  const offered = useOffered()
  const skills = useCall('skill/list', open ? { threadId } : null)
  const prompts = useCall('mcp/prompts', open ? { threadId } : null)
  const all: Option[] = state === 'new' || state === 'running' ? [] : [compact]
  for (const [name, id] of slashNames) {
    if (offered[id]) all.push({ kind: 'command', id, name, detail: commands[id].title })
  }
  for (const { name, description } of skills.value?.skills ?? []) all.push({ kind: 'skill', name, detail: description })
  for (const prompt of prompts.value ?? []) {
    all.push({ kind: 'prompt', prompt, name: `${prompt.server}:${prompt.name}`, detail: prompt.description })
  }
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

export const LIST_ID = 'composer-options'
export const optionId = (index: number) => `${LIST_ID}-${index}`

const origins: Partial<Record<Option['kind'], string>> = { skill: 'skill', prompt: 'MCP prompt' }

const reveal = (row: HTMLElement | null) => row?.scrollIntoView({ block: 'nearest' })

interface Props extends Options {
  sign: Trigger['sign']
  active: number
  onPoint: (index: number) => void
  onPick: (option: Option) => void
}

/** Focus stays in the message, which names the active option and takes the keys. */
export function OptionList({ sign, options, waiting, problems, active, onPoint, onPick }: Props) {
  const empty = options.length === 0
  if (empty && sign === '/') return null
  return (
    <div className="menu floating composer-options" role="presentation" onMouseDown={(event) => event.preventDefault()}>
      {!empty && (
        // oxlint-disable-next-line jsx-a11y/prefer-tag-over-role -- a select would take the focus
        <div id={LIST_ID} role="listbox" aria-label={sign === '@' ? 'Files' : 'Commands'} aria-busy={waiting}>
          {options.map((option, index) => (
            <button
              key={index}
              id={optionId(index)}
              ref={index === active ? reveal : undefined}
              type="button"
              // oxlint-disable-next-line jsx-a11y/prefer-tag-over-role -- as above
              role="option"
              tabIndex={-1}
              className="menu-item"
              aria-selected={index === active}
              onMouseMove={() => onPoint(index)}
              onClick={() => onPick(option)}
            >
              {sign === '@' && <File />}
              <span className="clip">{sign === '@' ? option.name : `/${option.name}`}</span>{' '}
              <small className="fill clip soft">{option.detail}</small>{' '}
              <small className="soft">{origins[option.kind]}</small>
            </button>
          ))}
        </div>
      )}
      {empty && problems.length === 0 && (
        <output className="block soft">
          {waiting ? 'Looking for files…' : 'No file matches. Try fewer letters; ignored files are left out.'}
        </output>
      )}
      <Problem message={problems.join('\n') || null} />
    </div>
  )
}

interface PromptProps {
  prompt: McpPrompt
  onFilled: (values: Record<string, string>) => Promise<void>
  onClose: () => void
}

/** Asks for the arguments of an MCP server's prompt. */
export function PromptDialog({ prompt, onFilled, onClose }: PromptProps) {
  const [values, setValues] = useState(new Map<string, string>())
  const fill = () => onFilled(Object.fromEntries([...values].filter(([, value]) => value !== '')))
  return (
    <Confirm title={`/${prompt.server}:${prompt.name}`} verb="Put in the message" onConfirm={fill} onClose={onClose}>
      {prompt.description && <p className="soft prose">{prompt.description}</p>}
      {prompt.arguments.map(({ name, description, required }) => (
        <Field
          key={name}
          label={name}
          hint={description}
          required={required}
          placeholder={required ? undefined : 'Optional'}
          value={values.get(name) ?? ''}
          onChange={(value) => setValues(new Map(values).set(name, value))}
        />
      ))}
    </Confirm>
  )
}
