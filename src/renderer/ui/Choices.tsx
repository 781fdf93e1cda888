import { type ReactNode, useId } from 'react'

interface Props<Value> {
  legend: string
  options: { value: Value; label: string; detail: ReactNode }[]
  value: Value
  onChange: (value: Value) => void
  across?: boolean
}

export function Choices<Value>({ legend, options, value, onChange, across = false }: Props<Value>) {
  const name = useId()
  return (
    <fieldset className={across ? 'choices choices-across' : 'choices'}>
      <legend className="field-label">{legend}</legend>
      {options.map((option) => (
        <label key={option.label} className="choice">
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
          <small className="soft">{option.detail}</small>
        </label>
      ))}
    </fieldset>
  )
}
