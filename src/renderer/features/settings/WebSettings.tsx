import { CircleCheck } from 'lucide-react'
import { useState } from 'react'
import type { SearchDraft, SearchKind, WebSettings as Web } from '../../../shared/web.ts'
import { call, useAction } from '../../connection/calls.ts'
import { Button } from '../../ui/Button.tsx'
import { Checkbox, Choices, Field, Form } from '../../ui/Form.tsx'
import { counted } from '../../ui/format.ts'
import { Problem } from '../../ui/Status.tsx'
import { KEEP_KEY, KeyField } from '../models/index.ts'
import { Part, Reading, RemoveDialog, Section, ServiceName } from './parts.tsx'

const searchNames: Record<SearchKind, string> = { searxng: 'SearXNG', brave: 'Brave Search' }

function SearchForm({ saved, onConnected }: { saved: Web['service']; onConnected: () => void }) {
  const [kind, setKind] = useState(saved?.kind ?? 'searxng')
  const [url, setUrl] = useState(saved?.kind === 'searxng' ? saved.baseUrl : '')
  const [key, setKey] = useState('')
  const [asked, setAsked] = useState<{ draft: string; found?: number }>()
  const { busy, problem, run } = useAction()
  const draft: SearchDraft =
    kind === 'searxng'
      ? { kind, baseUrl: url.trim() || null, key: null }
      : { kind, baseUrl: saved?.kind === kind ? saved.baseUrl : null, key: key.trim() || null }
  // An answer is about what was typed then.
  const outcome = asked?.draft === JSON.stringify(draft) ? { found: asked.found, problem } : null

  function ask(question: () => Promise<unknown>): void {
    setAsked({ draft: JSON.stringify(draft) })
    run(question)
  }

  async function test(): Promise<void> {
    setAsked({ draft: JSON.stringify(draft), found: (await call('web/test', { draft })).length })
  }

  return (
    <Form
      aria-label="Connect a search service"
      onSubmit={() => ask(() => call('web/connect', { draft }).then(onConnected))}
    >
      <Choices
        legend="Service"
        across
        value={kind}
        onChange={setKind}
        options={[
          { value: 'searxng', label: searchNames.searxng, detail: 'A server of your own. It needs no key.' },
          { value: 'brave', label: searchNames.brave, detail: 'A hosted API, with a key.' },
        ]}
      />
      {kind === 'searxng' ? (
        <Field
          label="Address"
          placeholder="http://localhost:8080"
          hint="Its settings must list json among the search formats."
          problem={outcome?.problem}
          value={url}
          onChange={setUrl}
        />
      ) : (
        <KeyField
          placeholder={saved?.kind === kind && saved.key !== 'missing' ? KEEP_KEY : 'Paste a key'}
          problem={outcome?.problem}
          value={key}
          onChange={setKey}
        />
      )}
      <div className="row">
        <output className="fill soft">
          {busy && 'Searching…'}
          {outcome?.found !== undefined && (
            <span className="remark good">
              <CircleCheck />A trial search found {counted(outcome.found, 'result')}.
            </span>
          )}
        </output>
        <Button disabled={busy} onClick={() => ask(test)}>
          Try a search
        </Button>
        <Button look="primary" type="submit" disabled={busy}>
          Connect
        </Button>
      </div>
    </Form>
  )
}

function standingOf({ enabled, hosted, service, problem }: Web): string {
  if (!enabled) return 'No model can search. It can still ask to fetch a page.'
  if (hosted) return 'The default model uses its provider’s own search.'
  if (service && !problem) return `The default model searches with ${searchNames[service.kind]}.`
  return 'The default model has no search of its own. Connect a service below to give it one.'
}

function Service({ web: { service, problem }, again }: { web: Web; again: () => void }) {
  const [doing, setDoing] = useState<'change' | 'remove' | null>(null)
  const close = () => setDoing(null)

  function connected(): void {
    close()
    again()
  }

  return (
    <Part title="Search service" hint="For models without a search of their own. It sees what the model searches for.">
      {service && (
        <ul className="entries">
          <li className="row">
            <ServiceName name={searchNames[service.kind]} keyState={service.key} detail={service.baseUrl} />
            <Button look="quiet" onClick={() => setDoing(doing === 'change' ? null : 'change')}>
              {doing === 'change' ? 'Cancel' : 'Change…'}
            </Button>
            <Button look="quiet" onClick={() => setDoing('remove')}>
              Remove…
            </Button>
          </li>
        </ul>
      )}
      <Problem message={problem} />
      {(!service || doing === 'change') && <SearchForm saved={service} onConnected={connected} />}
      {doing === 'remove' && (
        <RemoveDialog name="the search service" onRemove={() => call('web/remove', {}).then(again)} onClose={close}>
          Warrant forgets its address and any key that you typed.
        </RemoveDialog>
      )}
    </Part>
  )
}

export function WebSettings() {
  const { problem, run } = useAction()
  return (
    <Section title="Web search" hint="Lets the model find current documentation. Changes hold from the next turn.">
      <Reading what="the search settings" ask={() => call('web/read', {})}>
        {(web, again) => (
          <div className="card">
            <div className="stack gap-4">
              <Checkbox
                checked={web.enabled}
                onChange={(enabled) => run(() => call('web/setEnabled', { enabled }).then(again))}
              >
                <b>Let models search the web</b>
              </Checkbox>
              <small className="soft">{standingOf(web)}</small>
              <Problem message={problem} />
            </div>
            <Service web={web} again={again} />
          </div>
        )}
      </Reading>
    </Section>
  )
}
