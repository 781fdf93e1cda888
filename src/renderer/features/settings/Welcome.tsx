import { ChevronRight, FlaskConical, FolderOpen, FolderPlus, type LucideIcon, X } from 'lucide-react'
import { useState } from 'react'
import { call, useAction } from '../../connection/calls.ts'
import icon from '../../icon.svg'
import { useApp } from '../../state/appState.ts'
import { chooseFolder } from '../../state/dialogs.ts'
import { enterThread } from '../../state/threads.ts'
import { IconButton } from '../../ui/Button.tsx'
import { Banner, Problem } from '../../ui/Status.tsx'
import { setDraft } from '../composer/index.ts'
import { ConnectForm, ContinueWithChatGpt, LocalServers, PlanNotice, useNameOf, WarningFor } from '../models/index.ts'
import { CheckAgain } from './parts.tsx'
import './settings.css'

async function openSample(): Promise<void> {
  const { thread, task } = await call('project/openSample', {})
  setDraft(thread.id, task)
  enterThread(thread)
}

interface StartProps {
  icon: LucideIcon
  title: string
  detail: string
  disabled?: boolean
  onClick: () => void
}

function Start({ icon: Icon, title, detail, ...button }: StartProps) {
  return (
    <button type="button" className="start row box hoverable" {...button}>
      <Icon className="soft" />
      <span className="fill">
        <b>{title}</b>
        <small className="block soft">{detail}</small>
      </span>
      <ChevronRight className="soft" />
    </button>
  )
}

export function Welcome() {
  const choice = useApp(({ setup }) => setup.defaultModel)
  const nameOf = useNameOf()
  const { busy, problem, run } = useAction()
  return (
    <main className="welcome scrolls">
      <div className="stack">
        <header>
          <img src={icon} alt="" width={36} height={36} />
          <h1>{choice ? 'Choose where to work' : 'Welcome to Warrant'}</h1>
          <p className="soft prose">
            {choice
              ? `Connected to ${nameOf({ ...choice, effort: null })}.\nThe agent touches only the folders that you grant.`
              : 'A coding agent that touches only what you granted.\nConnect a model to begin.'}
          </p>
        </header>
        {choice ? (
          <>
            <WarningFor choice={choice} />
            <Start
              icon={FolderOpen}
              title="Open a folder"
              detail="Work on a project that you have."
              onClick={() => chooseFolder({ create: false })}
            />
            <Start
              icon={FolderPlus}
              title="Start in a new folder"
              detail="Make an empty one to build a project in."
              onClick={() => chooseFolder({ create: true })}
            />
          </>
        ) : (
          <>
            <ContinueWithChatGpt wide />
            <small className="welcome-or divider row soft">Or a local server, or an API key</small>
            <LocalServers />
            <ConnectForm />
            <small className="welcome-or divider row soft">No model at hand?</small>
          </>
        )}
        <Start
          icon={FlaskConical}
          title="Try the sample project"
          detail="A scripted model fixes a failing test. It needs no key."
          disabled={busy}
          onClick={() => run(openSample)}
        />
        <Problem message={problem} />
      </div>
    </main>
  )
}

export function SetupBanners() {
  const { configProblem, sandbox } = useApp((app) => app.setup)
  const [dismissed, setDismissed] = useState(false)
  const actions = (
    <>
      <CheckAgain />
      <IconButton icon={X} label="Dismiss" onClick={() => setDismissed(true)} />
    </>
  )
  return (
    <>
      <PlanNotice />
      {configProblem !== null && (
        <Banner tone="bad" title="The configuration cannot be used" actions={<CheckAgain />}>
          {configProblem}
        </Banner>
      )}
      {sandbox.state === 'off' && !dismissed && (
        <Banner tone="warn" title="The sandbox is off, so every command asks first" actions={actions}>
          <p>{sandbox.cause}</p>
          <p>{sandbox.fix}</p>
        </Banner>
      )}
    </>
  )
}
