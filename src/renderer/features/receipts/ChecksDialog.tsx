import { GitCommitHorizontal, Info } from 'lucide-react'
import { useState } from 'react'
import { type CheckSettings, DEFAULT_CHECKS, type ProjectChecks } from '../../../shared/evidence.ts'
import type { Project, Thread } from '../../../shared/threads.ts'
import { call, useAction, useCall } from '../../connection/calls.ts'
import { Button, Chip } from '../../ui/Button.tsx'
import { Checkbox, Choices, Field, Form } from '../../ui/Form.tsx'
import { Literal } from '../../ui/Literal.tsx'
import { Confirm } from '../../ui/Modal.tsx'
import { Problem, Remark } from '../../ui/Status.tsx'
import './receipts.css'

interface Chosen {
  command: string
  required: boolean
}

export type Way = 'automatic' | 'chosen' | 'off'

const chosenIn = ({ commands, optional }: CheckSettings): Chosen[] => [
  ...commands.map((command) => ({ command, required: true })),
  ...optional.map((command) => ({ command, required: false })),
]

const automatic = (found: ProjectChecks['found'] = []): Chosen[] =>
  found.map(({ command }) => ({ command, required: false }))

export const wayOf = (settings: CheckSettings): Way =>
  settings.off ? 'off' : chosenIn(settings).length > 0 ? 'chosen' : 'automatic'

/** The checks that run under these settings. */
export const checksUnder = (settings: CheckSettings, found: ProjectChecks['found'] | undefined): Chosen[] =>
  ({ off: [], chosen: chosenIn(settings), automatic: automatic(found) })[wayOf(settings)]

/** Checks that are switched off keep their commands, for when they are switched on again. */
function settingsOf(way: Way, chosen: Chosen[], commit: boolean): CheckSettings {
  const commandsOf = (wanted: boolean) =>
    way === 'automatic' ? [] : chosen.filter(({ required }) => required === wanted).map(({ command }) => command)
  return { commands: commandsOf(true), optional: commandsOf(false), off: way === 'off', commit }
}

export function ManifestProblems({ problems }: Pick<ProjectChecks, 'problems'>) {
  return problems.map((problem) => (
    <Remark key={problem} className="soft" icon={<Info className="warn" />}>
      {problem}
    </Remark>
  ))
}

interface RememberedProps {
  project: Project
  read: ProjectChecks
  onForgot: () => void
}

/** What the user has told Warrant about a project's checks, and can take back. */
export function Remembered({ project: { id: projectId }, read, onForgot }: RememberedProps) {
  const { known, allowed } = read
  const { busy, problem, run } = useAction()
  const forget = (label: string, action: () => Promise<void>) => (
    <Button look="quiet" aria-label={label} disabled={busy} onClick={() => run(() => action().then(onForgot))}>
      Forget
    </Button>
  )
  if (allowed === null && known.length === 0) return null
  return (
    <>
      <ul className="checks-list entries scrolls" aria-label="Remembered for the project">
        {allowed !== null && (
          <li className="row">
            <span className="fill">
              Where the checks need approval, {allowed ? 'they run without asking' : 'they do not run'}.
            </span>
            {forget('Forget this answer', () => call('checks/forgetAnswer', { projectId }))}
          </li>
        )}
        {known.map(({ id, name }) => (
          <li key={id} className="row">
            <Literal text={name} clip />
            <small className="end soft">known failure</small>
            {forget('Forget this known failure', () => call('checks/forgetKnown', { projectId, id }))}
          </li>
        ))}
      </ul>
      <Problem message={problem} />
    </>
  )
}

interface ListProps {
  /** Undefined until the manifests are read. */
  found: ProjectChecks['found'] | undefined
  /** The user's own commands, ticked or not. */
  own: string[]
  chosen: Chosen[]
  onChange: (chosen: Chosen[]) => void
}

function CheckList({ found, own, chosen, onChange }: ListProps) {
  const sources = new Map(found?.map(({ command, kind, source }) => [command, `${kind}, from ${source}`]))
  const listed = [...new Set([...sources.keys(), ...own])]
  const ticked = new Map(chosen.map(({ command, required }) => [command, required]))

  function set(command: string, required: boolean | null): void {
    if (required === null) onChange(chosen.filter((each) => each.command !== command))
    else if (!ticked.has(command)) onChange([...chosen, { command, required }])
    else onChange(chosen.map((each) => (each.command === command ? { command, required } : each)))
  }

  return (
    <ul className="checks-list card scrolls" aria-label="Checks" aria-busy={!found}>
      {listed.map((command) => (
        <li key={command} className="row">
          <Checkbox checked={ticked.has(command)} onChange={(wanted) => set(command, wanted ? false : null)}>
            <span className="fill">
              <Literal text={command} /> <small className="soft prose">{sources.get(command) ?? 'your own'}</small>
            </span>
          </Checkbox>
          <Checkbox
            className="checkbox end soft"
            aria-label={`Required: ${command}`}
            checked={ticked.get(command) ?? false}
            onChange={(required) => set(command, required)}
          >
            Required
          </Checkbox>
        </li>
      ))}
      {listed.length === 0 && (
        <li className="soft">{found ? 'The project’s manifests name no check.' : 'Reading the project’s manifests'}</li>
      )}
    </ul>
  )
}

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
  const { latest: read, problem: unread, again } = useCall('checks/read', { projectId: project.id })
  const [way, setWay] = useState(wayOf(saved))
  const [own, setOwn] = useState([...saved.commands, ...saved.optional])
  // Null until the user has chosen any, so that a choice starts from what was found.
  const [picked, setPicked] = useState(own.length > 0 ? chosenIn(saved) : null)
  const [typed, setTyped] = useState('')
  const [commit, setCommit] = useState(saved.commit)
  const [onlyHere, setOnlyHere] = useState(Boolean(thread?.checks))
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
  }

  return (
    <Confirm
      title="Checks"
      verb="Save"
      deliberate
      ready={!noneTicked}
      aside={noneTicked && 'Tick or add a check, or switch them off.'}
      onConfirm={save}
      onClose={onClose}
    >
      <p className="soft">
        Warrant runs these itself after a turn that changed files. When a required one fails, the model is sent back for
        up to three rounds.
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
              verb="Add"
              value={typed}
              onChange={setTyped}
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
      {read && <Remembered project={project} read={read} onForgot={again} />}
      <Problem message={unread} />
    </Confirm>
  )
}

export function ChecksChip({ thread, project }: { thread: Thread; project: Project }) {
  const [open, setOpen] = useState(false)
  // A turn may have written a manifest.
  const found = useCall('checks/read', { projectId: project.id }, [thread.receipt?.turnId, open]).latest?.found
  const settings = thread.checks ?? project.checks ?? DEFAULT_CHECKS
  const checks = checksUnder(settings, found)
  const [first, ...others] = checks
  const none = settings.off ? 'Checks off' : found ? 'No checks found' : 'Checks'
  return (
    <>
      <Chip
        className="checks-chip"
        aria-haspopup="dialog"
        title={checks.map(({ command }) => command).join('\n')}
        onClick={() => setOpen(true)}
      >
        <span className="clip">{!first ? none : first.required ? first.command : `Checks: ${first.command}`}</span>
        {first?.required && <span> required</span>}
        {others.length > 0 && <span> +{others.length}</span>}
        {settings.commit && !settings.off && <GitCommitHorizontal aria-label="and commit" />}
      </Chip>
      {open && <ChecksDialog project={project} thread={thread} onClose={() => setOpen(false)} />}
    </>
  )
}
