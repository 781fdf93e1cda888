import type { ComponentProps } from 'react'
import { isComposing } from './keyboard/composing.ts'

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
