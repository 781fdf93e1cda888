import {
  BookOpen,
  CircleAlert,
  CircleQuestionMark,
  FileText,
  Globe,
  Image,
  ListTree,
  type LucideIcon,
  Pencil,
  Plug,
  Search,
} from 'lucide-react'
import { useState } from 'react'
import type { FileChange } from '../../../shared/changes.ts'
import type { BodyOf } from '../../../shared/items.ts'
import type { Params } from '../../../shared/methods.ts'
import { useCall } from '../../connection/calls.ts'
import { CopyButton } from '../../ui/Button.tsx'
import { ChangedPath, Diff, LineCounts } from '../../ui/diff/Diff.tsx'
import { hunksOf } from '../../ui/diff/lines.ts'
import { counted } from '../../ui/format.ts'
import { Literal, ScrollBox } from '../../ui/Literal.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Status.tsx'
import { WholeCommand } from '../../ui/text/CommandOutput.tsx'
import { FileLink, OpenFile, Sources, WebLink } from '../../ui/text/Links.tsx'
import { Step, type StepProps } from './Step.tsx'

/** Its frame has its height before the picture has come, so that no row moves when it does. */
function Picture({ name, ...image }: { name: string } & Params<'image/read'>) {
  const { value: source, problem } = useCall('image/read', image)
  const [large, setLarge] = useState(false)
  return (
    <div className="picture">
      {source && (
        <button type="button" title="Enlarge" onClick={() => setLarge(true)}>
          <img src={source} alt={name} />
        </button>
      )}
      <Problem message={problem} />
      {large && (
        <Modal title={name} wide onClose={() => setLarge(false)}>
          <img className="picture-large block" src={source} alt={name} />
        </Modal>
      )}
    </div>
  )
}

export function ImageStep({ id: itemId, body: { path } }: StepProps<'image_view'>) {
  return (
    <Step
      label="Image"
      icon={Image}
      summary={<Literal text={path} clip />}
      outcome="viewed"
      openByDefault
      details={<Picture name={path} itemId={itemId} />}
    />
  )
}

const outcomes = { in_progress: 'running', completed: '', failed: 'failed', interrupted: 'interrupted' }

export function ToolStep({ id: itemId, body, status }: StepProps<'mcp_tool_call'>) {
  const { server, tool, result, images } = body
  // A crash leaves no chance to record it.
  const unknown = status !== 'in_progress' && (body.outcomeUnknown || status === 'interrupted')
  return (
    <Step
      label="Tool call"
      failed={status === 'failed' && !unknown}
      icon={unknown ? <CircleQuestionMark className="warn" /> : Plug}
      status={status}
      summary={<Literal text={`${server} · ${tool}`} clip />}
      outcome={unknown ? <span className="warn">outcome unknown</span> : outcomes[status]}
      details={
        <div className="step-box">
          <WholeCommand text={body.arguments} />
          <div className="copyable">
            <ScrollBox as="pre" className="output prose" most={232}>
              {result || <span className="soft">{status === 'in_progress' ? 'No result yet' : 'No text'}</span>}
            </ScrollBox>
            {result && <CopyButton label="Copy the result" text={result} />}
          </div>
        </div>
      }
    >
      {unknown && (
        <small className="step-caveat small line-below warn">
          It may or may not have had its effect. Warrant did not call it again.
        </small>
      )}
      {images.length > 0 && (
        <div className="step-details row wrap">
          {images.map(({ file }, index) => (
            <Picture key={file} name={`Image ${index + 1} from ${tool}`} itemId={itemId} index={index} />
          ))}
        </div>
      )}
    </Step>
  )
}

const actions: Record<BodyOf<'exploration'>['action'], { did: string; failed: string; icon: LucideIcon }> = {
  read: { did: 'Read', failed: 'Could not read', icon: FileText },
  search: { did: 'Searched for', failed: 'Could not search for', icon: Search },
  outline: { did: 'Outlined', failed: 'Could not outline', icon: ListTree },
  skill: { did: 'Used the skill', failed: 'Could not load the skill', icon: BookOpen },
  tools: { did: 'Looked for tools:', failed: 'Could not look for tools:', icon: Plug },
  resource: { did: 'Read the resource', failed: 'Could not read the resource', icon: Plug },
}

export function ExplorationStep({ body, status }: StepProps<'exploration'>) {
  const action = actions[body.action]
  const failed = status === 'failed'
  const subject = <Literal text={body.subject} clip />
  return (
    <Step
      label="Exploration"
      status={status}
      icon={action.icon}
      summary={
        <span className="row soft step-words">
          <span className="fixed">{failed ? action.failed : action.did}</span>{' '}
          {body.file && !failed ? <FileLink target={body.file}>{subject}</FileLink> : subject}
        </span>
      }
      outcome={body.outcome}
      details={failed && <p className="soft prose">{body.outcome}</p>}
    />
  )
}

export function WebSearchStep({ body: { query, sources }, status }: StepProps<'web_search'>) {
  const found = sources.length > 0
  return (
    <Step
      label="Web search"
      status={status}
      icon={Globe}
      summary={`${status === 'in_progress' ? 'Searching' : 'Searched'} the web${query ? ` for “${query}”` : ''}`}
      outcome={found ? counted(sources.length, 'source') : status === 'failed' && 'failed'}
      details={found && <Sources sources={sources} />}
    />
  )
}

const verbs = { in_progress: 'Fetching', completed: 'Fetched', failed: 'Could not fetch', interrupted: 'Did not fetch' }

export function WebFetchStep({ body: { url, title, outcome }, status }: StepProps<'web_fetch'>) {
  return (
    <Step
      label="Web page"
      status={status}
      icon={Globe}
      summary={
        <span className="soft clip">
          {verbs[status]} <Literal text={url} clip />
        </span>
      }
      outcome={status !== 'failed' && outcome}
      details={
        <p className="prose">
          <WebLink url={url}>{title || url}</WebLink> {status !== 'failed' && <span className="soft">{outcome}</span>}
        </p>
      }
    >
      {status === 'failed' && <small className="step-caveat small line-below bad prose">{outcome}</small>}
    </Step>
  )
}

/** A patch with more lines than this starts closed, and costs nothing until it is opened. */
const OPEN_LINES = 40

function firstChange({ path, movedTo, diff }: FileChange) {
  const [hunk] = hunksOf(diff.slice(0, 4000))
  const context = hunk?.lines.findIndex((line) => !line.startsWith(' ')) ?? 0
  return { path: movedTo ?? path, line: (hunk?.newStart ?? 1) + Math.max(0, context) }
}

export function PatchSteps({ body: { changes }, status }: StepProps<'file_change'>) {
  const small = changes.reduce((sum, { added, removed }) => sum + added + removed + 1, 0) <= OPEN_LINES
  const failed = status === 'failed' || status === 'interrupted'
  return changes.map((change, index) => (
    <Step
      key={index}
      label="Patch"
      part={change.path}
      status={failed ? 'failed' : 'completed'}
      action={!failed && change.kind !== 'delete' && <OpenFile target={firstChange(change)} />}
      icon={Pencil}
      summary={<ChangedPath change={change} />}
      outcome={failed ? status : <LineCounts change={change} />}
      openByDefault={small && !failed && change.diff !== ''}
      details={
        <div className="step-box">
          <Diff change={change} most={488} />
        </div>
      }
    />
  ))
}

export function ErrorStep({ body: { tool, message } }: StepProps<'tool_error'>) {
  const summary = (
    <span className="soft clip">
      <code>{tool}</code> · {message.split('\n', 1)}
    </span>
  )
  const details = <pre className="step-box step-request grid prose">{message}</pre>
  return (
    <Step
      label="Tool error"
      failed
      icon={<CircleAlert className="bad" />}
      summary={summary}
      outcome="nothing ran"
      details={details}
    />
  )
}
