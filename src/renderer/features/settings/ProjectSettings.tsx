import { useState } from 'react'
import { type ProjectRules, RuleEffect } from '../../../shared/access.ts'
import { DEFAULT_CHECKS } from '../../../shared/evidence.ts'
import type { ProjectId } from '../../../shared/ids.ts'
import type { Project } from '../../../shared/threads.ts'
import { call, useAction, useCall } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { chooseFolder } from '../../state/dialogs.ts'
import { Button } from '../../ui/Button.tsx'
import { Dropdown, Form, Input, optionsOf } from '../../ui/Form.tsx'
import { Literal } from '../../ui/Literal.tsx'
import { Problem } from '../../ui/Status.tsx'
import {
  accessWording,
  effectWording,
  namesOf,
  offerRelink,
  reachWording,
  RevealButton,
  RuleLine,
  RuleList,
  RulesConsent,
  useAccess,
  useProjectRules,
  useSecretFiles,
} from '../access/index.ts'
import { hostAndPort } from '../approvals/index.ts'
import { ChecksDialog, checksUnder, ManifestProblems, Remembered, type Way, wayOf } from '../receipts/index.ts'
import { WorktreeSetup } from '../worktrees/index.ts'
import { AllowedTools } from './mcp/Consent.tsx'
import { Allowed, Part, Section } from './parts.tsx'

const effects = optionsOf(RuleEffect.options, effectWording)

function AddRule({ projectId }: { projectId: ProjectId }) {
  const [effect, setEffect] = useState<RuleEffect>('allow')
  const [prefix, setPrefix] = useState('')
  const { busy, problem, run } = useAction()
  const add = () => run(() => call('rule/add', { projectId, effect, prefix }).then(() => setPrefix('')))
  return (
    <Form className="grid gap-8" onSubmit={add}>
      <div className="row">
        <Dropdown aria-label="Effect" options={effects} value={effect} onChange={setEffect} />
        <Input
          mono
          aria-label="A command’s first words"
          placeholder="npm run test"
          maxLength={1000}
          value={prefix}
          onChange={setPrefix}
        />
        <Button type="submit" disabled={busy || prefix.trim() === ''}>
          Add rule
        </Button>
      </div>
      <Problem message={problem} />
    </Form>
  )
}

function SecretFiles({ projectId }: { projectId: ProjectId }) {
  const files = useSecretFiles(projectId)
  const hint =
    files?.length === 0
      ? 'None found. The values in .env files and private keys are hidden from the model.'
      : 'Commands can use the values in these files. The model gets placeholders.'
  const entries = files?.map((secret) => (
    <li key={secret.file} className="row">
      <span className="fill">
        <Literal text={secret.file} />
        <small className="block soft clip">{namesOf(secret)}</small>
      </span>
      <small className={secret.revealed ? 'warn' : 'soft'}>{secret.revealed ? 'revealed' : 'hidden'}</small>
      <RevealButton projectId={projectId} secret={secret} />
    </li>
  ))
  return <Part title="Secrets" hint={hint} entries={entries} />
}

const hints: Record<Way, string> = {
  automatic: 'Warrant finds them in the project’s manifests, and runs them after a turn that changed files.',
  chosen: 'You chose these. Warrant runs them after a turn that changed files.',
  off: 'They are off, so no turn can be verified.',
}

function ProjectChecks({ project }: { project: Project }) {
  const [open, setOpen] = useState(false)
  const { latest: read, problem, again } = useCall('checks/read', { projectId: project.id }, open)
  const settings = project.checks ?? DEFAULT_CHECKS
  const checks = checksUnder(settings, read?.found)
  const hint = hints[wayOf(settings)]
  return (
    <Part
      title="Checks"
      hint={settings.commit && !settings.off ? `${hint} Each verified turn is committed.` : hint}
      action={<Button onClick={() => setOpen(true)}>Change…</Button>}
    >
      <ul className="settings-checks entries optional">
        {checks.map(({ command, required }) => (
          <li key={command} className="row">
            <Literal text={command} />
            {required && <small className="end soft">required</small>}
          </li>
        ))}
        {read && checks.length === 0 && !settings.off && <li className="soft">None were found.</li>}
      </ul>
      <Problem message={problem} />
      {read && <ManifestProblems problems={read.problems} />}
      {read && <Remembered project={project} read={read} onForgot={again} />}
      {open && <ChecksDialog project={project} onClose={() => setOpen(false)} />}
    </Part>
  )
}

const consents: Record<ProjectRules['consent'], string> = {
  waiting: 'Waiting for your consent, and not in use.',
  given: 'Trusted, until the file changes.',
  refused: 'Ignored.',
}

function Folders({ project }: { project: Project }) {
  const grants = useApp(({ permissions }) => permissions.grants.filter(({ projectId }) => projectId === project.id))
  const access = useAccess(project)
  const actions = (
    <>
      <Button title="Point the project at another place" onClick={() => offerRelink(project)}>
        Relink…
      </Button>
      <Button onClick={() => chooseFolder({ create: false, addTo: project })}>Add folder…</Button>
    </>
  )
  return (
    <Part title="Folders" hint="Revoking one also ends the running commands that could reach it." action={actions}>
      <ul className="entries">
        {access === null && (
          <li className="row">
            <span className="fill soft">
              <Literal text={project.path} />
            </span>
            <small className="bad">revoked</small>
            <Button look="quiet" onClick={() => chooseFolder({ create: false, start: project.path })}>
              Open again…
            </Button>
          </li>
        )}
        {grants.map(({ id: grantId, threadId, access: granted, path }) => (
          <Allowed
            key={grantId}
            threadId={threadId}
            detail={accessWording[granted]}
            onRevoke={() => call('grant/revoke', { grantId })}
          >
            <Literal text={path} />
          </Allowed>
        ))}
      </ul>
    </Part>
  )
}

export function ProjectSettings({ project }: { project: Project }) {
  const permissions = useApp((app) => app.permissions)
  const own = useProjectRules(project.id)
  const ofProject = ({ projectId }: { projectId: ProjectId }) => projectId === project.id
  const hosts = permissions.hosts.filter(ofProject).map(({ id: hostId, threadId, reach, ...host }) => (
    <Allowed
      key={hostId}
      threadId={threadId}
      detail={reachWording[reach]}
      onRevoke={() => call('host/revoke', { hostId })}
    >
      <Literal text={hostAndPort(host)} />
    </Allowed>
  ))
  const rules = permissions.rules.filter(ofProject).map((rule) => (
    <Allowed key={rule.id} threadId={rule.threadId} onRevoke={() => call('rule/revoke', { ruleId: rule.id })}>
      <RuleLine rule={rule} />
    </Allowed>
  ))
  const unprotected = permissions.unprotected.filter(ofProject).map(({ id, threadId, path }) => (
    <Allowed key={id} threadId={threadId} onRevoke={() => call('unprotected/revoke', { id })}>
      {path === '.' ? 'The whole folder, while it has no snapshot' : <Literal text={path} />}
    </Allowed>
  ))

  return (
    <Section
      title={project.name}
      label={`Access of ${project.name}`}
      hint="What the agent may touch here without asking, and how its work is checked."
    >
      <div className="card">
        <Folders project={project} />
        <Part
          title="Hosts"
          hint={hosts.length > 0 ? 'Commands reach these without asking.' : 'None. A command has to ask for each host.'}
          entries={hosts}
        />
        <Part title="Rules" hint="A rule matches a command by its first words. Deny wins over allow." entries={rules}>
          <AddRule projectId={project.id} />
        </Part>
        <AllowedTools projectId={project.id} />
        {unprotected.length > 0 && (
          <Part
            title="Changed without undo"
            hint="No snapshot holds these, and commands may change them all the same."
            entries={unprotected}
          />
        )}
        <SecretFiles projectId={project.id} />
        {own && (
          <Part title="The project’s own rules" hint={consents[own.consent]} action={<RulesConsent own={own} />}>
            <p className="soft">
              <Literal text={own.file} />
            </p>
            <RuleList own={own} />
          </Part>
        )}
      </div>
      <div className="card">
        <ProjectChecks project={project} />
        <Part title="Worktrees" hint="What a thread’s own copy of the project needs before work can start.">
          <WorktreeSetup project={project} />
        </Part>
      </div>
    </Section>
  )
}
