const SHOWN = 12

interface Props {
  names: string[]
  /** Narrows the names, unless it is one of them. */
  typed: string
  chosen: string | undefined
  onPick: (name: string) => void
}

export function Suggestions({ names, typed, chosen, onPick }: Props) {
  const wanted = names.includes(typed) ? '' : typed.trim().toLowerCase()
  const matching = [...new Set(names)].filter((name) => name.toLowerCase().includes(wanted))
  if (matching.length === 0) return null
  return (
    <div className="suggestions row wrap">
      {matching.slice(0, SHOWN).map((name) => (
        <button
          key={name}
          type="button"
          className={name === chosen ? 'chip accent' : 'chip'}
          aria-pressed={name === chosen}
          title={name}
          onClick={() => onPick(name)}
        >
          <span className="clip">{name}</span>
        </button>
      ))}
      {matching.length > SHOWN && <small className="soft">{matching.length - SHOWN} more: type to narrow</small>}
    </div>
  )
}
