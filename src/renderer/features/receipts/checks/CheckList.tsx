import type { ProjectChecks } from '../../../../shared/evidence.ts'
import { Checkbox } from '../../../ui/Checkbox.tsx'
import { Literal } from '../../../ui/Revealed.tsx'
import type { Chosen } from './choice.ts'

interface Props {
  /** Undefined until the manifests are read. */
  found: ProjectChecks['found'] | undefined
  /** The user's own commands, ticked or not. */
  own: string[]
  chosen: Chosen[]
  onChange: (chosen: Chosen[]) => void
}

export function CheckList({ found, own, chosen, onChange }: Props) {
  const sources = new Map(found?.map(({ command, kind, source }) => [command, `${kind}, from ${source}`]))
  const listed = [...new Set([...sources.keys(), ...own])]
  const ticked = new Map(chosen.map(({ command, required }) => [command, required]))

  function set(command: string, required: boolean | null): void {
    if (required === null) onChange(chosen.filter((each) => each.command !== command))
    else if (!ticked.has(command)) onChange([...chosen, { command, required }])
    else onChange(chosen.map((each) => (each.command === command ? { command, required } : each)))
  }

  return (
    <ul className="checks-list card" aria-label="Checks" aria-busy={!found}>
      {listed.map((command) => (
        <li key={command} className="row">
          <Checkbox checked={ticked.has(command)} onChange={(wanted) => set(command, wanted ? false : null)}>
            <span className="fill">
              <Literal text={command} /> <small className="soft prose">{sources.get(command) ?? 'your own'}</small>
            </span>
          </Checkbox>
          <label className="checkbox end soft">
            <input
              type="checkbox"
              aria-label={`Required: ${command}`}
              checked={ticked.get(command) ?? false}
              onChange={({ target }) => set(command, target.checked)}
            />
            Required
          </label>
        </li>
      ))}
      {listed.length === 0 && (
        <li className="soft">{found ? 'The project’s manifests name no check.' : 'Reading the project’s manifests'}</li>
      )}
    </ul>
  )
}
