import { useState } from 'react'
import type { Project, Thread } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { Button } from '../ui/Button.tsx'
import { Checkbox } from '../ui/Checkbox.tsx'
import { Choices } from '../ui/Choices.tsx'
import { Field } from '../ui/Field.tsx'
import { Form } from '../ui/Form.tsx'
import { Modal } from '../ui/Modal.tsx'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'
import { Literal } from '../ui/Revealed.tsx'
import { useProposals } from './proposals.ts'
import './checks.css'

interface Props {
  project: Project
  /** Without one, only the project's checks can be set. */
  thread?: Thread
  onClose: () => void
}

const unique = (commands: string[]) => [...new Set(commands)].filter((command) => command !== '')

export function ChecksDialog({ project, thread, onClose }: Props) {
  const saved = thread?.checks ?? project.checks
  const proposals = useProposals(project)
  const [own, setOwn] = useState(saved?.commands ?? [])
  const [ticked, setTicked] = useState(own)
  const [typed, setTyped] = useState('')
  const [commit, setCommit] = useState(saved?.commit ?? false)
  const [onlyHere, setOnlyHere] = useState(Boolean(thread?.checks))
  const { busy, problem, run } = useAction()
  const proposed = new Map(proposals.value?.map((proposal) => [proposal.command, proposal]))
  const listed = unique([...proposed.keys(), ...own])
  const commands = unique([...ticked, typed.trim()])

  function add(): void {
    setOwn(unique([...own, typed.trim()]))
    setTicked(commands)
    setTyped('')
  }

  async function save(): Promise<void> {
    const checks = { commands, commit }
    if (!onlyHere) await call('project/setChecks', { projectId: project.id, checks })
    if (thread) await call('thread/setChecks', { threadId: thread.id, checks: onlyHere ? checks : null })
    onClose()
  }

  return (
    <Modal title="Required checks" onClose={onClose}>
      <div className="stack">
        <p className="soft">
          When the model says that it is done, Warrant runs these in the project’s folder, and hands a failure back for
          up to three rounds.
        </p>
        <ul className="checks-list card" aria-busy={proposals.waiting}>
          {listed.map((command) => {
            const proposal = proposed.get(command)
            return (
              <li key={command}>
                <Checkbox
                  checked={ticked.includes(command)}
                  onChange={(wanted) =>
                    setTicked(wanted ? [...ticked, command] : ticked.filter((each) => each !== command))
                  }
                >
                  <Literal text={command} />
                  <small className="end soft">
                    {proposal ? `${proposal.kind}, from ${proposal.source}` : 'your own'}
                  </small>
                </Checkbox>
              </li>
            )
          })}
          {listed.length === 0 && (
            <li className="soft">
              {proposals.waiting ? 'Reading the project’s manifests' : 'The project’s manifests name no check.'}
            </li>
          )}
        </ul>
        <Problem message={proposals.problem} />
        <Form onSubmit={add}>
          <Field
            label="Your own command"
            mono
            placeholder="make check"
            value={typed}
            onChange={setTyped}
            action={
              <Button type="submit" disabled={typed.trim() === ''}>
                Add
              </Button>
            }
          />
        </Form>
        <Checkbox checked={commit} onChange={setCommit}>
          Commit each verified turn
          <small className="soft">only the files that it changed</small>
        </Checkbox>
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
        <Problem message={problem} />
        <div className="row modal-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button look="primary" disabled={busy} onClick={() => run(save)}>
            Save
          </Button>
        </div>
      </div>
    </Modal>
  )
}
