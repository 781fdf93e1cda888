import { TriangleAlert } from 'lucide-react'
import type { ApprovalRequest, Irreversible, Reach } from '../../../shared/access.ts'
import type { FileChange } from '../../../shared/changes.ts'
import { tailOf } from '../../../shared/text.ts'
import { useOpen } from '../../state/opened.ts'
import { useShortPath } from '../../state/threads.ts'
import { ChangedPath, Diff, LineCounts } from '../../ui/diff/Diff.tsx'
import { Literal, Revealed, ScrollBox } from '../../ui/Literal.tsx'
import { Remark } from '../../ui/Status.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { hostAndPort, isFetch } from './wording.ts'

const WHOLE_LINES = 6
const WHOLE_CHARS = 400
const END_CHARS = 120

/** Text too long to show at once scrolls, with its end repeated below, so that padding cannot push that out of sight. */
function ExactText({ text, block = false }: { text: string; block?: boolean }) {
  const lines = text.split('\n').length
  const long = lines > WHOLE_LINES || text.length > WHOLE_CHARS
  const whole = <Revealed text={text} block={block} />
  if (!long) return <pre className="exact literal">{whole}</pre>
  const squeezed = text.replaceAll(/[ \t]+/g, ' ').replaceAll(/ ?\n[ \n]*/g, '\n')
  const end = tailOf(squeezed.replace(/[ \n]$/, ''), END_CHARS)
  return (
    <>
      <ScrollBox as="pre" className="exact literal" most={122}>
        {whole}
      </ScrollBox>
      <p className="warn">
        This is long ({lines > 1 && `${lines} lines, `}
        {text.length} characters): scroll to read all of it. It ends with:
      </p>
      <pre className="exact literal">
        <Revealed text={end} />
      </pre>
    </>
  )
}

const UNSANDBOXED = 'Outside the sandbox a command can reach all your files and the network.'

const dangers: Record<Reach, string | null> = {
  public: null,
  loopback:
    'This is not on the internet: it is a service on your own computer, which may trust whatever connects to it.',
  private:
    'This is not on the internet: it is a machine on your private network, which may trust whatever connects to it.',
  'link-local': 'This is not on the internet. On a cloud machine, a link-local address can hand out its credentials.',
}

/** With more files than this, a patch lists them and each opens on demand. */
const OPEN_FILES = 10

function Danger({ text }: { text: string | null }) {
  if (!text) return null
  return (
    <Remark className="warn" icon={<TriangleAlert />}>
      <Revealed text={text} block />
    </Remark>
  )
}

/** `prose` is in the words of a model or a server. Anything else is read by a program. */
function Fact({ name, text, prose }: { name: string; text: string | null; prose?: boolean }) {
  if (!text) return null
  return (
    <p className="request-fact">
      <span className="soft">{name}</span>{' '}
      <span className="prose">{prose ? <Revealed text={text} block /> : <Literal text={text} />}</span>
    </p>
  )
}

function ChangedFile({ change, startOpen }: { change: FileChange; startOpen: boolean }) {
  const [open, toggle] = useOpen(change.path, startOpen)
  return (
    <div className="request-file box">
      <button type="button" className="row" aria-expanded={open} onClick={toggle}>
        <ChangedPath change={change} />
        <small className="end">
          <LineCounts change={change} />
        </small>
      </button>
      {open && <Diff change={change} />}
    </div>
  )
}

function Unkept({ paths }: { paths: Irreversible[] }) {
  const short = useShortPath()
  return (
    <ul className="grid">
      {paths.map(({ path, why }) => (
        <li key={path} className="remark">
          <TriangleAlert className="warn" />
          <div className="prose">
            <Literal text={short(path)} />
            <p className="soft">{why}</p>
          </div>
        </li>
      ))}
    </ul>
  )
}

export function RequestDetails({ request }: { request: ApprovalRequest }) {
  switch (request.kind) {
    case 'command':
      return (
        <>
          <ExactText text={request.command} block />
          <Danger text={request.warning} />
          <div>
            <Fact name="Folder" text={request.cwd} />
            <Fact name="Model’s reason" text={request.reason} prose />
          </div>
          <p className="soft">{request.sandboxed ? 'It will run inside the sandbox.' : UNSANDBOXED}</p>
        </>
      )
    case 'checks':
      return (
        <>
          {request.commands.map((command, index) => (
            <ExactText key={index} text={command} block />
          ))}
          <p className="soft">
            Warrant runs the checks itself to judge the change, and they run the code that the model wrote.{' '}
            {request.sandboxed ? 'They will run inside the sandbox.' : UNSANDBOXED}
          </p>
        </>
      )
    case 'input':
      return (
        <>
          <ExactText text={request.chars} />
          <Fact name="Command" text={request.command} />
          {!request.sandboxed && (
            <Danger text="That command runs outside the sandbox, and so does whatever this makes it do." />
          )}
        </>
      )
    case 'patch':
      return request.changes.map((change, index) => (
        <ChangedFile key={index} change={change} startOpen={request.changes.length <= OPEN_FILES} />
      ))
    case 'folder':
      return (
        <>
          <ExactText text={request.path} />
          <Fact name="Model’s reason" text={request.reason} prose />
          <p className="soft">This covers everything inside it. You can revoke it in Settings.</p>
        </>
      )
    case 'irreversible':
      return (
        <>
          {request.command !== null && <ExactText text={request.command} block />}
          <Unkept paths={request.paths} />
          <Fact name="Model’s reason" text={request.reason} prose />
          <p className="soft">
            Warrant cannot bring back what the agent changes or deletes there, so it is read-only until you allow this.
          </p>
        </>
      )
    case 'host':
      return (
        <>
          <ExactText text={hostAndPort(request)} />
          <Danger text={dangers[request.reach]} />
          <div>
            {request.address !== request.host && <Fact name="Address" text={request.address} />}
            <Fact name={isFetch(request) ? 'Page' : 'Command'} text={request.command} />
          </div>
          <p className="soft">
            {isFetch(request)
              ? 'The host sees the whole address, with whatever the model put in it.'
              : 'It stays in the sandbox, and can send this host anything that it can read.'}
          </p>
        </>
      )
    case 'tool':
      return (
        <>
          <div>
            <Fact name="Server" text={request.server} />
            <Fact name="Tool" text={request.tool} />
            {request.description && (
              <div className="request-description" title={request.description}>
                <Fact name="Server’s words" text={request.description} prose />
              </div>
            )}
          </div>
          <ExactText text={request.arguments} block />
          <Danger text={request.onlyOnce ? 'This thread is read-only, and this tool may change things.' : null} />
          <p className="soft">
            {request.sandboxed
              ? 'The server runs in this thread’s sandbox, with its folders and hosts.'
              : 'The server acts outside the sandbox, and Undo does not reach what it does there.'}
          </p>
        </>
      )
    case 'question':
      return <Markdown text={request.question} />
    case 'note':
      return (
        <>
          <ExactText text={request.text} block />
          <p className="soft">Every thread of this project gets this note, until you delete it under Notes.</p>
        </>
      )
    case 'plan':
      return <Markdown text={request.plan} />
    case 'form':
      return (
        <>
          <Fact name="Server" text={request.server} />
          <p className="prose">
            <Revealed text={request.message} block />
          </p>
          {request.url !== null && <ExactText text={request.url} />}
        </>
      )
  }
}
