import { type ComponentProps, type ReactNode, useId } from 'react'

interface Props extends Omit<ComponentProps<'textarea'>, 'onChange' | 'className'> {
  label: string
  hint?: ReactNode
  mono?: boolean
  onChange: (value: string) => void
}

/** A `Field` of several lines. */
export function TextArea({ label, hint, mono = false, onChange, ...props }: Props) {
  const id = useId()
  return (
    <div className="field">
      <label className="field-label" htmlFor={id}>
        {label}
      </label>
      <textarea
        id={id}
        className={mono ? 'input mono' : 'input'}
        aria-describedby={hint ? `${id}-hint` : undefined}
        {...props}
        onChange={({ target }) => onChange(target.value)}
      />
      {hint && (
        <small id={`${id}-hint`} className="soft">
          {hint}
        </small>
      )}
    </div>
  )
}
