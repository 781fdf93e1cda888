import type { ProjectRules } from '../../../shared/access.ts'
import type { ProjectId } from '../../../shared/ids.ts'
import type { Project } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { useApp } from '../../state/appState.ts'
import { chooseFolder } from '../../state/folderChoice.ts'
import { Button } from '../../ui/Button.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import {
  offerRelink,
  accessTo,
  ConsentButtons,
  RuleLine,
  RuleList,
  useProjectRules,
  accessWording,
  reachWording,
} from '../access/index.ts'
import { hostAndPort } from '../approvals/index.ts'
import { WorktreeSetup } from '../worktrees/index.ts'
import { AddRule } from './AddRule.tsx'
import { AllowedTools } from './mcp/AllowedTools.tsx'
import { Entry } from './parts/Entry.tsx'
import { Part } from './parts/Part.tsx'
import { Section } from './parts/Section.tsx'
import { ProjectChecks } from './ProjectChecks.tsx'
import { SecretFiles } from './SecretFiles.tsx'
import { UnprotectedPaths } from './UnprotectedPaths.tsx'

const consents: Record<ProjectRules['consent'], string> = {
  waiting: 'Waiting for your consent, and not in use.',
  given: 'Trusted, until the file changes.',
  refused: 'Ignored.',
}

export function ProjectSettings({ project }: { project: Project }) {
  const ofProject = ({ projectId }: { projectId: ProjectId }) => projectId === project.id
  const grants = useApp(({ permissions }) => permissions.grants.filter(ofProject))
  const rules = useApp(({ permissions }) => permissions.rules.filter(ofProject))
  const hosts = useApp(({ permissions }) => permissions.hosts.filter(ofProject))
  const access = useApp((app) => accessTo(project, app))
  const own = useProjectRules(project.id)
  return (
    <Section
      title={project.name}
      label={`Access of ${project.name}`}
      hint="What the agent may touch here without asking, and how its work is checked."
    >
      <div className="card">
        <Part
          title="Folders"
          hint="Revoking one also ends the running commands that could reach it."
          action={
            <>
              <Button title="Point the project at another place" onClick={() => offerRelink(project)}>
                Relink…
              </Button>
              <Button onClick={() => chooseFolder({ create: false, addTo: project })}>Add folder…</Button>
            </>
          }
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
                aside={accessWording[grant.access]}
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
                aside={reachWording[host.reach]}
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
        <AllowedTools projectId={project.id} />
        <UnprotectedPaths projectId={project.id} />
        <SecretFiles projectId={project.id} />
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
      <div className="card">
        <ProjectChecks project={project} />
        <Part title="Worktrees" hint="What a thread’s own copy of the project needs before work can start.">
          <WorktreeSetup project={project} />
        </Part>
      </div>
    </Section>
  )
}
