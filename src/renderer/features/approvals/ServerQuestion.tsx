import { useId, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import * as z from 'zod'
import type { FormField } from '../../../shared/access.ts'
import { attempt } from '../../connection/problems.ts'
import { keptValues } from '../../state/kept.ts'
import { openOutside } from '../../state/links.ts'
import { Button } from '../../ui/Button.tsx'
import { Checkbox } from '../../ui/Checkbox.tsx'
import { Form, Input } from '../../ui/Form.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { answerOf, type Entry, firstEntry, problemWith } from './formValues.ts'
import { RequestDetails } from './RequestDetails.tsx'
import { answering, Answers, type Asking, declining, Sheet } from './Sheet.tsx'

/** By the field's name. */
const entries = keptValues('form', z.record(z.string(), z.union([z.string(), z.boolean(), z.array(z.string())])), {})

interface FieldProps {
  field: FormField
  entry: Entry
  problem: string | null
  onChange: (entry: Entry) => void
}

function ServerField({ field: { label, description, type, options, required }, entry, problem, onChange }: FieldProps) {
  const id = useId()
  const control = { id, 'aria-invalid': problem !== null, 'aria-required': required, 'aria-describedby': `${id}-about` }
  const name = (
    <>
      {label} {required && <small className="soft">required</small>}
    </>
  )
  return (
    <div className="field" data-wrong={problem !== null || undefined}>
      {typeof entry === 'boolean' && (
        <Checkbox checked={entry} onChange={onChange}>
          {label}
        </Checkbox>
      )}
      {Array.isArray(entry) && (
        <fieldset aria-describedby={`${id}-about`}>
          <legend className="field-label">{name}</legend>
          {options.map(({ value, label: text }) => (
            <Checkbox
              key={value}
              checked={entry.includes(value)}
              onChange={(on) => onChange(on ? [...entry, value] : entry.filter((other) => other !== value))}
            >
              {text}
            </Checkbox>
          ))}
        </fieldset>
      )}
      {typeof entry === 'string' && (
        <>
          <label className="field-label" htmlFor={id}>
            {name}
          </label>
          {type === 'one' ? (
            <select {...control} className="input" value={entry} onChange={({ target }) => onChange(target.value)}>
              <option value="">Not chosen</option>
              {options.map(({ value, label: text }) => (
                <option key={value} value={value}>
                  {text}
                </option>
              ))}
            </select>
          ) : (
            <Input {...control} inputMode={type === 'text' ? 'text' : 'decimal'} value={entry} onChange={onChange} />
          )}
        </>
      )}
      <small id={`${id}-about`}>
        <Problem message={problem} />
        <span className="soft prose">{description}</span>
      </small>
    </div>
  )
}

export function ServerQuestion({ itemId, request, ready, onDecide }: Asking<'form'>) {
  const { fields, url } = request
  const typed = new Map(Object.entries(entries.useValue(itemId, (all) => all)))
  const filled = fields.map((field) => ({ field, entry: typed.get(field.name) ?? firstEntry(field) }))
  const [tried, setTried] = useState(false)
  const [visited, setVisited] = useState(false)
  const form = useRef<HTMLFormElement>(null)

  function submit(): void {
    flushSync(() => setTried(true))
    if (filled.every(({ field, entry }) => problemWith(field, entry) === null)) onDecide(answering(answerOf(filled)))
    else form.current?.querySelector<HTMLElement>('[data-wrong] :is(input, select)')?.focus()
  }

  return (
    <Form ref={form} className="approval-form" onSubmit={submit}>
      <Sheet>
        <RequestDetails request={request} />
        {filled.map(({ field, entry }) => (
          <ServerField
            key={field.name}
            field={field}
            entry={entry}
            problem={tried ? problemWith(field, entry) : null}
            onChange={(next) => entries.set(itemId, { ...entries.get(itemId), [field.name]: next })}
          />
        ))}
      </Sheet>
      <Answers ready={ready}>
        <Button onClick={() => onDecide(declining)}>Decline</Button>
        {url !== null && (
          <Button
            look={visited ? 'plain' : 'primary'}
            onClick={() => attempt(openOutside(url).then(() => setVisited(true)))}
          >
            Open the page
          </Button>
        )}
        <Button look={url === null || visited ? 'primary' : 'plain'} type="submit">
          {url === null ? 'Submit' : 'Done'}
        </Button>
      </Answers>
    </Form>
  )
}
