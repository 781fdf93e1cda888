import { type ComponentProps, type ReactNode, useId } from 'react'
import { Input } from './Form.tsx'
import { Problem } from './Problem.tsx'

interface Labels {
  label: string
  hint?: ReactNode
  /** What is wrong with the value. It takes the hint's place. */
  problem?: string | null
}

type Control = Pick<ComponentProps<'input'>, 'id' | 'aria-describedby' | 'aria-invalid'>

function Labelled({ label, hint, problem, children }: Labels & { children: (control: Control) => ReactNode }) {
  const id = useId()
  const about = problem || hint ? `${id}-about` : undefined
  return (
    <div className="field">
      <label className="field-label" htmlFor={id}>
        {label}
      </label>
      {children({ id, 'aria-describedby': about, 'aria-invalid': problem ? true : undefined })}
      {problem ? (
        <div id={about}>
          <Problem message={problem} />
        </div>
      ) : (
        hint && (
          <small id={about} className="soft">
            {hint}
          </small>
        )
      )}
    </div>
  )
}

interface FieldProps extends Labels, ComponentProps<typeof Input> {
  action?: ReactNode
}

export function Field({ label, hint, problem, action, ...input }: FieldProps) {
  return (
    <Labelled label={label} hint={hint} problem={problem}>
      {(control) => (
        <div className="row">
          <Input {...control} {...input} />
          {action}
        </div>
      )}
    </Labelled>
  )
}

interface TextAreaProps extends Omit<Labels, 'problem'>, Omit<ComponentProps<'textarea'>, 'onChange' | 'className'> {
  mono?: boolean
  onChange: (value: string) => void
}

export function TextArea({ label, hint, mono = false, onChange, ...props }: TextAreaProps) {
  return (
    <Labelled label={label} hint={hint}>
      {(control) => (
        <textarea
          {...control}
          className={mono ? 'input mono' : 'input'}
          {...props}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
    </Labelled>
  )
}

interface SelectProps<Value> {
  label: string
  options: { value: Value; label: string }[]
  value: Value
  onChange: (value: Value) => void
}

export function Select<Value extends string | null>({ label, options, value, onChange }: SelectProps<Value>) {
  return (
    <Labelled label={label}>
      {(control) => (
        <select
          {...control}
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
      )}
    </Labelled>
  )
}
