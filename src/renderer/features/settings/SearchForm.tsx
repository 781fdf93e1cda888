import { CircleCheck } from 'lucide-react'
import { useState } from 'react'
import type { SearchDraft, SearchKind, WebSettings } from '../../../shared/web.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { Button } from '../../ui/Button.tsx'
import { Choices } from '../../ui/Choices.tsx'
import { Field } from '../../ui/Field.tsx'
import { Form } from '../../ui/Form.tsx'
import { counted } from '../../ui/numbers.ts'
import { KeyField, KEEP_KEY } from '../models/index.ts'

export const searchNames: Record<SearchKind, string> = { searxng: 'SearXNG', brave: 'Brave Search' }

export function SearchForm({ saved, onConnected }: { saved: WebSettings['service']; onConnected: () => void }) {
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
      <Choices<SearchKind>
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
