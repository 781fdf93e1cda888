import { type ComponentProps, useId } from 'react'
import { Field } from './Form.tsx'
import { Problem } from './Problem.tsx'

/** A field with what is wrong with it in place of its hint. */
export function CheckedField({ problem, hint, ...field }: ComponentProps<typeof Field> & { problem?: string | null }) {
  const id = useId()
  return (
    <div className="field">
      <Field {...field} {...(problem ? { 'aria-invalid': true, 'aria-describedby': id } : { hint })} />
      {problem && (
        <div id={id}>
          <Problem message={problem} />
        </div>
      )}
    </div>
  )
}
