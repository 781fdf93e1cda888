import { useEffect, useState } from 'react'
import * as z from 'zod'
import { call, checkSize, useAction } from '../../connection/calls.ts'
import { keptValues } from '../../state/kept.ts'
import { Button } from '../../ui/Button.tsx'
import { Form, TextArea, TextBox } from '../../ui/Form.tsx'
import { Literal } from '../../ui/Literal.tsx'
import { Problem } from '../../ui/Status.tsx'
import { Reading, Section } from './parts.tsx'

/** An edit lasts until it is saved or discarded. `was` is the file as it stood when the edit began. */
const edits = keptValues('instructions', z.object({ text: z.string(), was: z.string() }).nullable(), null)

function Editor({ file, saved, again }: { file: string; saved: string; again: () => void }) {
  const edit = edits.useValue('app')
  const { busy, problem, run } = useAction()
  const [written, setWritten] = useState(false)
  const { text, was } = edit ?? { text: saved, was: saved }
  const changed = text !== saved
  const overtaken = changed && was !== saved

  // Once the file holds the edit, a later change to the file is no conflict.
  useEffect(() => {
    if (!changed) edits.set('app', null)
  }, [changed])

  async function save(): Promise<void> {
    checkSize(text)
    await call('instructions/write', { text, was: saved }).finally(again)
    setWritten(true)
  }

  return (
    <Form onSubmit={() => run(save)}>
      <TextArea
        label="Your instructions"
        mono
        rows={14}
        placeholder={'Answer briefly.\nRun the tests before you say that you are done.'}
        hint={
          <>
            Kept in <Literal text={file} />
          </>
        }
        readOnly={busy}
        value={text}
        onChange={(typed) => edits.set('app', { text: typed, was })}
      />
      {overtaken ? (
        <div className="stack gap-4" role="alert">
          <p className="warn">
            The file has changed since you began. Overwrite it, or discard your edit. It now holds:
          </p>
          <TextBox mono aria-label="The file now" rows={6} readOnly value={saved} />
        </div>
      ) : (
        <Problem message={changed ? problem : null} />
      )}
      <div className="row">
        <output className="fill soft">
          {changed ? 'Not saved yet.' : written && 'Saved. It holds from the next turn.'}
        </output>
        {changed && <Button onClick={() => edits.set('app', null)}>Discard</Button>}
        <Button look="primary" type="submit" disabled={busy || !changed}>
          {overtaken ? 'Overwrite' : 'Save'}
        </Button>
      </div>
    </Form>
  )
}

export function InstructionSettings() {
  return (
    <Section title="Instructions" hint="What the model is told in every project, before that project’s own AGENTS.md.">
      <Reading what="your instructions" ask={() => call('instructions/read', {})}>
        {({ file, text, fallback }, again) => (
          <>
            {fallback && (
              <p className="soft">
                While this is empty, the model is told what is in <Literal text={fallback} /> instead.
              </p>
            )}
            <Editor file={file} saved={text} again={again} />
          </>
        )}
      </Reading>
    </Section>
  )
}
