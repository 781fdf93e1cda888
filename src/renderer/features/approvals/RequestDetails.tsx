import { TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ApprovalRequest, Irreversible, Reach } from '../../../shared/access.ts'
import type { FileChange } from '../../../shared/changes.ts'
import { useShortPath } from '../../state/actingThread.ts'
import { useOpen } from '../../state/opened.ts'
import { ChangedPath, Diff } from '../../ui/diff/Diff.tsx'
import { LineCounts } from '../../ui/LineCounts.tsx'
import { Literal, Revealed } from '../../ui/Revealed.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { ExactText } from './ExactText.tsx'
import { hostAndPort, isFetch } from './wording.ts'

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
    <p className="remark warn">
      <TriangleAlert />
      <span className="prose">
        <Revealed text={text} block />
      </span>
    </p>
  )
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <p className="request-fact">
      <span className="soft">{name}</span> <span className="prose">{children}</span>
    </p>
  )
}

function Reason({ text }: { text: string | null }) {
  return text ? (
    <Fact name="Model’s reason">
      <Revealed text={text} block />
    </Fact>
  ) : null
}

function ChangedFile({ change, startOpen }: { change: FileChange; startOpen: boolean }) {
  const [open, toggle] = useOpen(change.path, startOpen)
  return (
    <div className="request-file">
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
    <ul className="request-paths">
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
            <Fact name="Folder">
              <Literal text={request.cwd} />
            </Fact>
            <Reason text={request.reason} />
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
          <Fact name="Command">
            <Literal text={request.command} />
          </Fact>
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
          <Reason text={request.reason} />
          <p className="soft">This covers everything inside it. You can revoke it in Settings.</p>
        </>
      )
    case 'irreversible':
      return (
        <>
          {request.command !== null && <ExactText text={request.command} block />}
          <Unkept paths={request.paths} />
          <Reason text={request.reason} />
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
            {request.address !== null && request.address !== request.host && (
              <Fact name="Address">
                <Literal text={request.address} />
              </Fact>
            )}
            <Fact name={isFetch(request) ? 'Page' : 'Command'}>
              <Literal text={request.command} />
            </Fact>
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
            <Fact name="Server">
              <Literal text={request.server} />
            </Fact>
            <Fact name="Tool">
              <Literal text={request.tool} />
            </Fact>
            {request.description && (
              <Fact name="Server’s words">
                <span className="request-description clamp" title={request.description}>
                  <Revealed text={request.description} block />
                </span>
              </Fact>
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
          <Fact name="Server">
            <Literal text={request.server} />
          </Fact>
          <p className="prose">
            <Revealed text={request.message} block />
          </p>
          {request.url !== null && <ExactText text={request.url} />}
        </>
      )
  }
}
