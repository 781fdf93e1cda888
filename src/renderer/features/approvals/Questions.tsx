import { useId, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import * as z from 'zod'
import { Decision, type FormField } from '../../../shared/access.ts'
import { showFailure } from '../../connection/calls.ts'
import { kept, keptValues, setKept, useKept } from '../../state/kept.ts'
import { Button } from '../../ui/Button.tsx'
import { Checkbox, Dropdown, Form, Input, takeFocus, TextBox } from '../../ui/Form.tsx'
import { ScrollBox } from '../../ui/Literal.tsx'
import { Problem } from '../../ui/Status.tsx'
import { openOutside } from '../../ui/text/Links.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { answering, Answers, type Asking, declining, DenyForm, Sheet } from './answers.tsx'
import { answerOf, type Entry, firstEntry, problemWith } from './formValues.ts'
import { RequestDetails } from './RequestDetails.tsx'

export function Question({ itemId, request, ready, onDecide }: Asking<'question'>) {
  const words = useKept(`answer:${itemId}`) ?? ''
  const { choices } = request
  return (
    <>
      <Sheet>
        <RequestDetails request={request} />
        {choices.length > 0 && (
          <fieldset className="question-choices grid gap-4" aria-label="Choices" disabled={!ready}>
            {choices.map((choice, index) => (
              <button key={index} type="button" className="prose" onClick={() => onDecide(answering(choice))}>
                {choice}
              </button>
            ))}
          </fieldset>
        )}
      </Sheet>
      <Form className="row" onSubmit={() => onDecide(answering(words.trim()))}>
        <Input
          aria-label="Your answer"
          placeholder={choices.length > 0 ? 'Or answer in your own words' : 'Your answer'}
          maxLength={100_000}
          value={words}
          onChange={(text) => setKept(`answer:${itemId}`, text)}
        />
        <Button disabled={!ready} onClick={() => onDecide(declining)}>
          Decline
        </Button>
        <Button look="primary" type="submit" disabled={!ready || words.trim() === ''}>
          Answer
        </Button>
      </Form>
    </>
  )
}

export function PlanReview({ request, ...asking }: Asking<'plan'>) {
  const { itemId, ready, onDecide } = asking
  const plan = useKept(`answer:${itemId}`) ?? request.plan
  const [editing, setEditing] = useState(false)
  const [sendingBack, setSendingBack] = useState(kept(`denial:${itemId}`) !== null)
  const edited = plan !== request.plan
  const edit = (text: string | null) => setKept(`answer:${itemId}`, text)

  function sendBack(decision: Decision): void {
    const withEdits = (comment: string) => `${comment}\n\nI edited the plan to:\n\n${plan}`.trim()
    const whole =
      edited && decision.verdict === 'deny' ? { ...decision, message: withEdits(decision.message) } : decision
    // An edit too long to go along stays in the timeline's step.
    onDecide(Decision.safeParse(whole).success ? whole : decision)
  }

  return (
    <>
      <Sheet>
        {editing ? (
          <TextBox
            ref={takeFocus}
            className="input mono plan-editor"
            aria-label="Plan in Markdown"
            value={plan}
            onChange={edit}
          />
        ) : (
          <ScrollBox className="plan-text" most="40vh">
            <Markdown text={plan} />
          </ScrollBox>
        )}
        <small className="soft">
          {edited ? 'The agent gets the plan with your edits.' : 'No file changes until you approve.'}
        </small>
      </Sheet>
      {sendingBack ? (
        <DenyForm
          {...asking}
          verb="Send back"
          placeholder="What should change?"

          onDecide={sendBack}
          onBack={() => setSendingBack(false)}
        />
      ) : (
        <Answers ready={ready}>
          <Button onClick={() => setSendingBack(true)}>Send back…</Button>
          {edited && (
            <Button look="quiet" onClick={() => edit(null)}>
              Discard edits
            </Button>
          )}
          <Button onClick={() => setEditing(!editing)}>{editing ? 'Preview' : 'Edit'}</Button>
          <Button look="primary" disabled={plan.trim() === ''} onClick={() => onDecide(answering(plan))}>
            Approve plan
          </Button>
        </Answers>
      )}
    </>
  )
}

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
    <div className="stack gap-4" data-wrong={problem !== null || undefined}>
      {typeof entry === 'boolean' && (
        <Checkbox checked={entry} onChange={onChange}>
          {label}
        </Checkbox>
      )}
      {Array.isArray(entry) && (
        <fieldset aria-describedby={`${id}-about`}>
          <legend>{name}</legend>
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
          <label className="medium" htmlFor={id}>
            {name}
          </label>
          {type === 'one' ? (
            <Dropdown
              {...control}
              options={[{ value: '', label: 'Not chosen' }, ...options]}
              value={entry}
              onChange={onChange}
            />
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
  const typed = new Map(Object.entries(entries.useValue(itemId)))
  const filled = fields.map((field) => ({ field, entry: typed.get(field.name) ?? firstEntry(field) }))
  const [tried, setTried] = useState(false)
  const [visited, setVisited] = useState(false)
  const form = useRef<HTMLFormElement>(null)

  const visit = (page: string) => showFailure(openOutside(page).then(() => setVisited(true)))

  function submit(): void {
    flushSync(() => setTried(true))
    if (filled.every(({ field, entry }) => problemWith(field, entry) === null)) onDecide(answering(answerOf(filled)))
    else form.current?.querySelector<HTMLElement>('[data-wrong] :is(input, select)')?.focus()
  }

  return (
    <Form ref={form} className="approval-form column" onSubmit={submit}>
      <Sheet>
        <RequestDetails request={request} />
        {filled.map(({ field, entry }) => (
          <ServerField
            key={field.name}
            field={field}
            entry={entry}
            problem={tried ? problemWith(field, entry) : null}
            onChange={(next) => entries.update(itemId, (all) => ({ ...all, [field.name]: next }))}
          />
        ))}
      </Sheet>
      <Answers ready={ready}>
        <Button onClick={() => onDecide(declining)}>Decline</Button>
        {url !== null && (
          <Button look={visited ? 'plain' : 'primary'} onClick={() => visit(url)}>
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
