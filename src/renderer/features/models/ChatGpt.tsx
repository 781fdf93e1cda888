import { useEffect } from 'react'
import { CHATGPT, PLAN_NOTICE, USAGE_PAGE } from '../../../shared/chatgpt.ts'
import { showFailure, call, useAction } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { Button, Chip } from '../../ui/Button.tsx'
import { Actions, Modal } from '../../ui/Modal.tsx'
import { Problem, Spinner } from '../../ui/Status.tsx'
import { openOutside } from '../../ui/text/Links.tsx'
import './models.css'

const useStatus = () => useApp(({ setup }) => setup.chatGpt)
const openUsage = () => showFailure(openOutside(USAGE_PAGE))

export function ManageUsage({ look }: { look?: 'quiet' }) {
  return (
    <Button look={look} title={USAGE_PAGE} onClick={openUsage}>
      Manage usage
    </Button>
  )
}

/** Signs in, with the latest account unless the user picks another. `wide` is for the first screen. */
export function ContinueWithChatGpt({ wide }: { wide?: boolean }) {
  const { accounts, page, problem: failure } = useStatus()
  const { busy, problem, run } = useAction()
  const [latest, ...earlier] = accounts
  const signIn = (account: string | null) => run(() => call('chatgpt/signIn', { account }).then(openOutside))
  const other = (account: string | null, label: string) => (
    <Button key={account} look="quiet" disabled={busy} onClick={() => signIn(account)}>
      {label}
    </Button>
  )
  // One button changes its job, so that the keyboard stays where it is.
  return (
    <section className={`stack gap-6 ${wide ? 'chatgpt-wide' : ''}`} aria-label="Continue with ChatGPT">
      <div className="row wrap">
        <Button
          look={page ? 'plain' : 'primary'}
          onClick={() => (page ? showFailure(openOutside(page)) : busy || signIn(latest?.id ?? null))}
        >
          {page ? 'Open the page again' : 'Continue with ChatGPT'}
        </Button>
        {page && <Button onClick={() => showFailure(call('chatgpt/cancel', {}))}>Cancel the sign-in</Button>}
      </div>
      <div className="row wrap gap-4">
        {page && <Spinner />}
        <small className="soft" aria-live="polite">
          {page && 'Waiting for you to sign in, in the browser…'}
          {!page && (latest?.email ? `As ${latest.email}.` : wide && 'Uses your Plus or Pro plan, with no API key.')}
        </small>
        {!page && earlier.map(({ id, email }) => email && other(id, `Use ${email}`))}
        {!page && latest && other(null, 'Use another account')}
      </div>
      <Problem message={problem ?? failure} />
    </section>
  )
}

export function ChatGptAccount() {
  const { accounts, signedIn, page, problem: failure } = useStatus()
  const { busy, problem, run } = useAction()
  if (!signedIn || page) return <ContinueWithChatGpt />
  const email = accounts[0]?.email
  return (
    <>
      <div className="row gap-2">
        <output className="fill prose">Signed in{email && ` as ${email}`}</output>
        <ManageUsage look="quiet" />
        <Button look="quiet" disabled={busy} onClick={() => run(() => call('chatgpt/signOut', {}))}>
          Sign out
        </Button>
      </div>
      <Problem message={problem ?? failure} />
    </>
  )
}

/** Beside the model that a thread uses. */
export function PlanInUse({ provider }: { provider: string | undefined }) {
  const inUse = useApp(({ setup }) => provider === CHATGPT && setup.providers.some(({ key }) => key === 'plan'))
  if (!inUse) return null
  return (
    <Chip className="chatgpt-in-use" title="Manage usage" onClick={openUsage}>
      <span className="clip">Using ChatGPT plan</span>
    </Chip>
  )
}

/** Shown after the first sign-in, and never again. */
export function PlanNotice() {
  const { notice, page } = useStatus()
  // The user may come back from `warrant login` or `logout`.
  useEffect(() => {
    const read = () => void call('setup/read', {}).catch(() => {})
    window.addEventListener('focus', read)
    return () => window.removeEventListener('focus', read)
  }, [])
  if (!notice || page) return null
  const close = () => showFailure(call('chatgpt/noticed', {}))
  return (
    <Modal title="You’re using your ChatGPT plan" onClose={close}>
      <p className="soft">{PLAN_NOTICE}</p>
      <Actions>
        <Button look="primary" onClick={close}>
          Got it
        </Button>
      </Actions>
    </Modal>
  )
}
