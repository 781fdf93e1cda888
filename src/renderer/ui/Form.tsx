import {
  type AriaAttributes,
  type ChangeEvent,
  type ComponentProps,
  type ReactNode,
  type SyntheticEvent,
  useId,
} from 'react'
import { Button } from './Button.tsx'
import { isComposing } from './keyboard.tsx'
import { Problem } from './Status.tsx'

/** A ref for a control that appears only on the user's click, and so may take the keyboard. */
export const takeFocus = (control: HTMLElement | null) => control?.focus()

export function focusAtEnd(box: HTMLTextAreaElement | null): void {
  box?.focus()
  box?.setSelectionRange(box.value.length, box.value.length)
}

export function Form({ onSubmit, ...props }: Omit<ComponentProps<'form'>, 'onSubmit'> & { onSubmit: () => void }) {
  function submit(event: SyntheticEvent): void {
    event.preventDefault()
    onSubmit()
  }
  return <form className="stack" {...props} onSubmit={submit} />
}

type TextProps<Tag extends 'input' | 'textarea'> = Omit<ComponentProps<Tag>, 'onChange'> & {
  mono?: boolean
  onChange?: (value: string) => void
}

/** The Enter that confirms an input method's text does not submit the form. */
export function Input({ mono, onChange, ...props }: TextProps<'input'>) {
  return (
    <input
      className={mono ? 'input mono' : 'input'}
      autoComplete="off"
      spellCheck={false}
      onKeyDown={(event) => event.key === 'Enter' && isComposing(event) && event.preventDefault()}
      {...props}
      onChange={({ target }) => onChange?.(target.value)}
    />
  )
}

export function TextBox({ mono, onChange, ...props }: TextProps<'textarea'>) {
  const className = mono ? 'input mono' : 'input'
  return <textarea className={className} rows={3} {...props} onChange={({ target }) => onChange?.(target.value)} />
}

interface Choosing<Value, More = unknown> {
  options: readonly ({ value: Value; label: string } & More)[]
  value: Value
  onChange: (value: Value) => void
}

export const optionsOf = <Value extends string>(values: readonly Value[], labels: Record<Value, string>) =>
  values.map((value) => ({ value, label: labels[value] }))

type DropdownProps<Value> = Choosing<Value> & AriaAttributes

export function Dropdown<Value extends string | number | null>({
  options,
  value,
  onChange,
  ...props
}: DropdownProps<Value>) {
  function change({ target }: ChangeEvent<HTMLSelectElement>): void {
    const chosen = options[target.selectedIndex]
    if (chosen) onChange(chosen.value)
  }
  return (
    <select {...props} className="input" value={value ?? ''} onChange={change}>
      {options.map((option) => (
        <option key={option.value} value={option.value ?? ''}>
          {option.label}
        </option>
      ))}
    </select>
  )
}

interface ChoicesProps<Value> extends Choosing<Value, { detail: ReactNode }> {
  legend: string
  across?: boolean
}

export function Choices<const Value>({ legend, options, value, onChange, across }: ChoicesProps<Value>) {
  const name = useId()
  return (
    <fieldset className={across ? 'grid across' : 'grid'}>
      <legend className="choices-legend">{legend}</legend>
      {options.map((option) => (
        <label key={option.label} className="choice box hoverable medium">
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          {option.label}
          <small className="soft">{option.detail}</small>
        </label>
      ))}
    </fieldset>
  )
}

interface CheckboxProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  onChange: (checked: boolean) => void
}

export function Checkbox({ className = 'checkbox', onChange, children, ...box }: CheckboxProps) {
  return (
    <label className={className}>
      <input type="checkbox" {...box} onChange={({ target }) => onChange(target.checked)} />
      {children}
    </label>
  )
}

interface Labels {
  label: string
  hint?: ReactNode
  /** What is wrong with the value. It takes the hint's place. */
  problem?: string | null
}

type Control = Pick<ComponentProps<'input'>, 'id' | 'aria-describedby' | 'aria-invalid'>

function Labelled({ label, hint, problem, children }: Labels & { children: (control: Control) => ReactNode }) {
  const id = useId()
  const about = problem ? <Problem message={problem} /> : hint && <small className="block soft">{hint}</small>
  const aboutId = about ? `${id}-about` : undefined
  return (
    <div className="stack gap-4">
      <label className="medium" htmlFor={id}>
        {label}
      </label>
      {children({ id, 'aria-describedby': aboutId, 'aria-invalid': problem ? true : undefined })}
      {about && <div id={aboutId}>{about}</div>}
    </div>
  )
}

interface FieldProps extends Labels, TextProps<'input'> {
  value: string
  /** Names a button beside it that submits the form, once something is typed. */
  verb?: string
  busy?: boolean
}

export function Field({ label, hint, problem, verb, busy, children, ...input }: FieldProps) {
  return (
    <Labelled label={label} hint={hint} problem={problem}>
      {(control) => (
        <div className="row">
          <Input {...control} {...input} />
          {verb && (
            <Button type="submit" disabled={busy || input.value.trim() === ''}>
              {verb}
            </Button>
          )}
          {children}
        </div>
      )}
    </Labelled>
  )
}

export function TextArea({ label, hint, ...props }: Omit<Labels, 'problem'> & TextProps<'textarea'>) {
  return (
    <Labelled label={label} hint={hint}>
      {(control) => <TextBox {...control} {...props} />}
    </Labelled>
  )
}

export function Select<Value extends string | null>({
  label,
  problem,
  ...props
}: Choosing<Value> & Omit<Labels, 'hint'>) {
  return (
    <Labelled label={label} problem={problem}>
      {(control) => <Dropdown {...control} {...props} />}
    </Labelled>
  )
}
