import type { ReactNode } from 'react'
import type { ProjectRules } from '../../shared/access.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import type { Project } from '../../shared/threads.ts'
import { hostAndPort } from '../approvals/wording.ts'
import { ProjectChecks } from '../checks/ProjectChecks.tsx'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { chooseFolder } from '../folders/choosing.ts'
import { accessTo } from '../permissions/access.ts'
import { ConsentButtons, RuleLine, RuleList, useProjectRules } from '../permissions/ProjectRules.tsx'
import { accessWording, reachWording } from '../permissions/wording.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { Literal } from '../ui/Revealed.tsx'
import { AddRule } from './AddRule.tsx'
import { Part } from './Part.tsx'

const consents: Record<ProjectRules['consent'], string> = {
  waiting: 'Waiting for your consent, and not in use.',
  given: 'Trusted, until the file changes.',
  refused: 'Ignored.',
}

interface EntryProps {
  threadId: ThreadId | null
  note?: string
  onRevoke: () => Promise<void>
  children: ReactNode
}

function Entry({ threadId, note, onRevoke, children }: EntryProps) {
  const title = useApp(({ threads }) => threads.find(({ id }) => id === threadId)?.title)
  return (
    <li className="row">
      <span className="fill">
        {children}
        {threadId && (
          <small className="settings-scope soft clip">Only in {title ? `“${title}”` : 'an older thread'}</small>
        )}
      </span>
      <small className="soft">{note}</small>
      <Button look="quiet" onClick={() => attempt(onRevoke())}>
        Revoke
      </Button>
    </li>
  )
}

export function ProjectSettings({ project }: { project: Project }) {
  const ofProject = ({ projectId }: { projectId: ProjectId }) => projectId === project.id
  const grants = useApp(({ permissions }) => permissions.grants.filter(ofProject))
  const rules = useApp(({ permissions }) => permissions.rules.filter(ofProject))
  const hosts = useApp(({ permissions }) => permissions.hosts.filter(ofProject))
  const access = useApp((app) => accessTo(project, app))
  const own = useProjectRules(project.id)
  return (
    <section aria-label={`Access of ${project.name}`}>
      <h2 className="row">
        <span className="clip">{project.name}</span>
        {project.scripted && <span className="chip accent">scripted</span>}
      </h2>
      <div className="card">
        <Part
          title="Folders"
          hint="Revoking one also ends the running commands that could reach it."
          action={<Button onClick={() => chooseFolder({ create: false, addTo: project })}>Add folder…</Button>}
        >
          <ul className="settings-entries">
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
            {grants.map((grant) => (
              <Entry
                key={grant.id}
                threadId={grant.threadId}
                note={accessWording[grant.access]}
                onRevoke={() => call('grant/revoke', { grantId: grant.id })}
              >
                <Literal text={grant.path} />
              </Entry>
            ))}
          </ul>
        </Part>
        <Part
          title="Hosts"
          hint={hosts.length > 0 ? 'Commands reach these without asking.' : 'None. A command has to ask for each host.'}
        >
          <ul className="settings-entries">
            {hosts.map((host) => (
              <Entry
                key={host.id}
                threadId={host.threadId}
                note={reachWording[host.reach]}
                onRevoke={() => call('host/revoke', { hostId: host.id })}
              >
                <Literal text={hostAndPort(host)} />
              </Entry>
            ))}
          </ul>
        </Part>
        <Part title="Rules" hint="A rule matches a command by its first words. Deny wins over allow.">
          <ul className="settings-entries">
            {rules.map((rule) => (
              <Entry key={rule.id} threadId={rule.threadId} onRevoke={() => call('rule/revoke', { ruleId: rule.id })}>
                <RuleLine rule={rule} />
              </Entry>
            ))}
          </ul>
          <AddRule projectId={project.id} />
        </Part>
        <ProjectChecks project={project} />
        {own && (
          <Part
            title="The project’s own rules"
            hint={consents[own.consent]}
            action={<ConsentButtons key={own.digest} own={own} />}
          >
            <p className="soft">
              <Literal text={own.file} />
            </p>
            <RuleList own={own} />
          </Part>
        )}
      </div>
    </section>
  )
}
