import { File } from 'lucide-react'
import { Problem } from '../../ui/Problem.tsx'
import type { Option, Options } from './options.ts'
import type { Trigger } from './syntax.ts'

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
    <div className="menu composer-options" role="presentation" onMouseDown={(event) => event.preventDefault()}>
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
        <output className="soft">
          {waiting ? 'Looking for files…' : 'No file matches. Try fewer letters; ignored files are left out.'}
        </output>
      )}
      <Problem message={problems.join('\n') || null} />
    </div>
  )
}
