import { type ComponentProps, type ReactNode, useId } from 'react'
import { isComposing } from './keys.ts'

export function Form({ onSubmit, ...props }: Omit<ComponentProps<'form'>, 'onSubmit'> & { onSubmit: () => void }) {
  return (
    <form
      className="stack"
      {...props}
      onSubmit={(event) => {
        event.preventDefault()
        onSubmit()
      }}
    />
  )
}

type InputProps = Omit<ComponentProps<'input'>, 'onChange' | 'className'> & {
  onChange: (value: string) => void
  mono?: boolean
}

/** The Enter that confirms an input method's text does not submit the form. */
export function Input({ onChange, mono = false, ...props }: InputProps) {
  return (
    <input
      className={mono ? 'input mono' : 'input'}
      autoComplete="off"
      spellCheck={false}
      {...props}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && isComposing(event)) event.preventDefault()
      }}
    />
  )
}

export function Field({
  label,
  hint,
  action,
  ...input
}: InputProps & { label: string; hint?: string; action?: ReactNode }) {
  const id = useId()
  return (
    <div className="field">
      <label className="field-label" htmlFor={id}>
        {label}
      </label>
      <div className="row">
        <Input id={id} aria-describedby={hint && `${id}-hint`} {...input} />
        {action}
      </div>
      {hint && (
        <small id={`${id}-hint`} className="soft">
          {hint}
        </small>
      )}
    </div>
  )
}

interface SelectProps<Value> {
  label: string
  options: { value: Value; label: string }[]
  value: Value
  onChange: (value: Value) => void
}

export function Select<Value extends string | null>({ label, options, value, onChange }: SelectProps<Value>) {
  const id = useId()
  return (
    <div className="field">
      <label className="field-label" htmlFor={id}>
        {label}
      </label>
      <select
        id={id}
        className="input"
        value={value ?? ''}
        onChange={({ target }) => {
          const chosen = options[target.selectedIndex]
          if (chosen) onChange(chosen.value)
        }}
      >
        {options.map((option) => (
          <option key={option.value} value={option.value ?? ''}>
            {option.label}
          </option>
        ))}
      </select>
    </div>
  )
}
