import { useState } from 'react'
import type { Project } from '../../../shared/threads.ts'
import { call, useAction } from '../../connection/calls.ts'
import { Button } from '../../ui/Button.tsx'
import { Field, Form, TextArea } from '../../ui/Form.tsx'
import { Actions } from '../../ui/Modal.tsx'
import './worktrees.css'

/** With `onDone` it is a dialog's form, which saving or cancelling closes. */
export function WorktreeSetup({ project, onDone }: { project: Project; onDone?: () => void }) {
  const stored = project.worktreeSetup
  const [patterns, setPatterns] = useState(stored.copy.join('\n'))
  const [command, setCommand] = useState(stored.command)
  const [saved, setSaved] = useState(false)
  const { busy, problem, run } = useAction()
  const copy = patterns.split('\n').flatMap((line) => line.trim() || [])
  const changed = copy.join('\n') !== stored.copy.join('\n') || command.trim() !== stored.command

  async function save(): Promise<void> {
    await call('project/setWorktreeSetup', { projectId: project.id, setup: { copy, command } })
    setSaved(true)
    onDone?.()
  }

  return (
    <Form aria-label="Worktree set-up" onSubmit={() => run(save)}>
      <TextArea
        label="Ignored files to copy"
        mono

        spellCheck={false}
        placeholder=".env"
        hint="One pattern a line, as in .gitignore. Installed packages, such as node_modules, need none."
        value={patterns}
        onChange={setPatterns}
      />
      <Field
        label="Set-up command"
        mono
        placeholder="npm run build"
        hint="Runs in the sandbox, in each new worktree, before the model starts."
        value={command}
        onChange={setCommand}
      />
      <Actions problem={problem}>
        <output className="soft">{saved && !changed && 'Saved'}</output>
        {onDone && <Button onClick={onDone}>Cancel</Button>}
        <Button look={onDone ? 'primary' : 'plain'} type="submit" disabled={busy || !changed}>
          Save
        </Button>
      </Actions>
    </Form>
  )
}
