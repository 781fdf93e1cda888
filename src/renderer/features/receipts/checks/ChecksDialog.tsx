import { useState } from 'react'
import { DEFAULT_CHECKS } from '../../../../shared/evidence.ts'
import type { Project, Thread } from '../../../../shared/threads.ts'
import { call } from '../../../connection/engine.ts'
import { useAction } from '../../../connection/problems.ts'
import { Button } from '../../../ui/Button.tsx'
import { Checkbox } from '../../../ui/Checkbox.tsx'
import { Choices } from '../../../ui/Choices.tsx'
import { Field } from '../../../ui/Field.tsx'
import { Form } from '../../../ui/Form.tsx'
import { Modal } from '../../../ui/Modal.tsx'
import { Problem } from '../../../ui/Problem.tsx'
import { CheckList } from './CheckList.tsx'
import { automatic, type Chosen, chosenIn, settingsOf, type Way, wayOf } from './choice.ts'
import { useFound } from './found.ts'
import { ManifestProblems, Remembered } from './Remembered.tsx'
import './checks.css'

const ways = [
  { value: 'automatic', label: 'Automatic', detail: 'Found in the project.' },
  { value: 'chosen', label: 'Chosen', detail: 'As ticked below.' },
  { value: 'off', label: 'Off', detail: 'Nothing is verified.' },
] satisfies { value: Way; label: string; detail: string }[]

interface Props {
  project: Project
  /** Without one, only the project's checks can be set. */
  thread?: Thread
  onClose: () => void
}

export function ChecksDialog({ project, thread, onClose }: Props) {
  const saved = thread?.checks ?? project.checks ?? DEFAULT_CHECKS
  const { latest: read, problem: unread, again } = useFound(project)
  const [way, setWay] = useState(wayOf(saved))
  const [own, setOwn] = useState([...saved.commands, ...saved.optional])
  // Null until the user has chosen any, so that a choice starts from what was found.
  const [picked, setPicked] = useState(own.length > 0 ? chosenIn(saved) : null)
  const [typed, setTyped] = useState('')
  const [commit, setCommit] = useState(saved.commit)
  const [onlyHere, setOnlyHere] = useState(Boolean(thread?.checks))
  const { busy, problem, run } = useAction()
  const chosen = (way !== 'automatic' && picked) || automatic(read?.found)
  const command = way === 'off' ? '' : typed.trim()
  const withTyped = () => [...chosen.filter((each) => each.command !== command), { command, required: true }]
  const noneTicked = way === 'chosen' && chosen.length === 0 && !command

  function choose(next: Chosen[]): void {
    setPicked(next)
    setWay('chosen')
  }

  function add(): void {
    setOwn([...own, command])
    choose(withTyped())
    setTyped('')
  }

  async function save(): Promise<void> {
    const checks = command
      ? settingsOf('chosen', withTyped(), commit)
      : settingsOf(way, way === 'off' ? (picked ?? []) : chosen, commit)
    if (!onlyHere) await call('project/setChecks', { projectId: project.id, checks })
    if (thread) await call('thread/setChecks', { threadId: thread.id, checks: onlyHere ? checks : null })
    onClose()
  }

  return (
    <Modal title="Checks" onClose={onClose}>
      <div className="stack">
        <p className="soft">
          Warrant runs these itself after a turn that changed files. When a required one fails, the model is sent back
          for up to three rounds.
        </p>
        <Choices legend="Which checks" across options={ways} value={way} onChange={setWay} />
        {way !== 'off' && (
          <>
            <CheckList found={unread ? [] : read?.found} own={own} chosen={chosen} onChange={choose} />
            {read && <ManifestProblems problems={read.problems} />}
            <Form onSubmit={add}>
              <Field
                label="Your own command"
                mono
                placeholder="make check"
                value={typed}
                onChange={setTyped}
                action={
                  <Button type="submit" disabled={!command}>
                    Add
                  </Button>
                }
              />
            </Form>
            <Checkbox checked={commit} onChange={setCommit}>
              Commit each verified turn
              <small className="soft">only the files that the thread changed</small>
            </Checkbox>
          </>
        )}
        {thread && (
          <Choices
            legend="Applies to"
            across
            value={onlyHere}
            onChange={setOnlyHere}
            options={[
              { value: false, label: 'The project', detail: `Threads in ${project.name} without their own.` },
              { value: true, label: 'This thread', detail: 'In place of the project’s.' },
            ]}
          />
        )}
        {read && <Remembered projectId={project.id} known={read.known} allowed={read.allowed} onForgot={again} />}
        <Problem message={problem ?? unread} />
        <div className="row modal-actions">
          {noneTicked && <small className="fill soft">Tick or add a check, or switch them off.</small>}
          <Button onClick={onClose}>Cancel</Button>
          <Button look="primary" disabled={busy || noneTicked} onClick={() => run(save)}>
            Save
          </Button>
        </div>
      </div>
    </Modal>
  )
}
