import { useState } from 'react'
import type { WebSettings as Web } from '../../../shared/web.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { Button } from '../../ui/Button.tsx'
import { Checkbox } from '../../ui/Checkbox.tsx'
import { Confirm } from '../../ui/Confirm.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { keyStates } from '../models/index.ts'
import { Part } from './parts/Part.tsx'
import { Reading } from './parts/Reading.tsx'
import { Section } from './parts/Section.tsx'
import { SearchForm, searchNames } from './SearchForm.tsx'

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
        <ul className="settings-entries">
          <li className="row">
            <div className="fill prose">
              <b>{searchNames[service.kind]}</b>{' '}
              <small className={service.key === 'missing' ? 'warn' : 'soft'}>{keyStates[service.key]}</small>
              <small className="settings-detail soft">{service.baseUrl}</small>
            </div>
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
        <Confirm
          title="Remove the search service?"
          verb="Remove"
          danger
          onConfirm={() => call('web/remove', {}).then(again)}
          onClose={close}
        >
          <p className="soft">Warrant forgets its address and any key that you typed.</p>
        </Confirm>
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
            <div className="field">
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
