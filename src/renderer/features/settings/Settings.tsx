import { Tabs } from '@base-ui/react/tabs'
import {
  BookText,
  Box,
  Folder,
  Globe,
  HardDrive,
  type LucideIcon,
  Plug,
  Shield,
  ShieldCheck,
  ShieldOff,
  SlidersHorizontal,
} from 'lucide-react'
import { type ComponentType, useEffect, useRef } from 'react'
import type { Theme } from '../../../shared/desktop.ts'
import { useApp } from '../../state/appState.ts'
import { useOffered } from '../../state/commands.ts'
import { openSettings, type SectionId, showPage, useSection } from '../../state/view.ts'
import { Button } from '../../ui/Button.tsx'
import { Choices } from '../../ui/Form.tsx'
import { Boundary } from '../../ui/Status.tsx'
import { setTheme, useTheme } from '../../ui/theme.ts'
import { InstructionSettings } from './InstructionSettings.tsx'
import { McpSettings } from './mcp/McpSettings.tsx'
import { ModelSettings } from './ModelSettings.tsx'
import { CheckAgain, Part, Section } from './parts.tsx'
import { ProjectSettings } from './ProjectSettings.tsx'
import { StorageSettings } from './StorageSettings.tsx'
import { WebSettings } from './WebSettings.tsx'
import './settings.css'

const themes: { value: Theme; label: string; detail: string }[] = [
  { value: 'system', label: 'System', detail: 'Follows your desktop.' },
  { value: 'light', label: 'Light', detail: 'Always light.' },
  { value: 'dark', label: 'Dark', detail: 'Always dark.' },
]

function GeneralSettings() {
  const { shortcuts, 'log/show': showLog } = useOffered()
  return (
    <Section title="General" hint="How Warrant looks on this machine, and where it keeps its settings.">
      <div className="card">
        <div>
          <Choices legend="Appearance" across options={themes} value={useTheme()} onChange={setTheme} />
        </div>
        {shortcuts && (
          <Part
            title="Keyboard"
            hint="Everything frequent has a shortcut."
            action={<Button onClick={shortcuts}>Show shortcuts</Button>}
          />
        )}
        {showLog && (
          <Part
            title="Log"
            hint="What Warrant did, without secrets. Useful in a bug report."
            action={<Button onClick={showLog}>Show the file</Button>}
          />
        )}
        <Part
          title="Configuration"
          hint="Models, MCP servers and web search are in config.toml, in Warrant’s home folder. After editing it yourself, have it checked."
          action={<CheckAgain />}
        />
      </div>
    </Section>
  )
}

const SANDBOXED = 'Commands see only the system, your toolchains and the folders granted to their project.'

function SandboxSettings() {
  const sandbox = useApp(({ setup }) => setup.sandbox)
  const on = sandbox.state === 'on'
  return (
    <Section title="Sandbox" hint="What keeps the agent’s commands inside the folders that you granted.">
      <div className="card">
        <div className="row">
          <div className="fill prose">
            <b className={on ? 'row good' : 'row warn'}>
              {on ? <ShieldCheck /> : <ShieldOff />}
              {on ? `On, with ${sandbox.backend}` : 'Off, so every command asks first'}
            </b>
            <p className="soft">{on ? SANDBOXED : sandbox.cause}</p>
            {!on && <p>{sandbox.fix}</p>}
          </div>
          <CheckAgain />
        </div>
      </div>
    </Section>
  )
}

const sections: { id: SectionId; title: string; icon: LucideIcon; Content: ComponentType }[] = [
  { id: 'general', title: 'General', icon: SlidersHorizontal, Content: GeneralSettings },
  { id: 'models', title: 'Models', icon: Box, Content: ModelSettings },
  { id: 'instructions', title: 'Instructions', icon: BookText, Content: InstructionSettings },
  { id: 'mcp', title: 'MCP servers', icon: Plug, Content: McpSettings },
  { id: 'web', title: 'Web search', icon: Globe, Content: WebSettings },
  { id: 'sandbox', title: 'Sandbox', icon: Shield, Content: SandboxSettings },
  { id: 'storage', title: 'Storage', icon: HardDrive, Content: StorageSettings },
]

const useTroubled = () =>
  useApp(({ setup, mcp }): Partial<Record<SectionId, boolean>> => ({
    models: setup.defaultModel === null,
    mcp: mcp.some(({ state }) => state === 'failed' || state === 'needs-sign-in' || state === 'awaiting-consent'),
    sandbox: setup.sandbox.state === 'off',
  }))

export function Settings() {
  const projects = useApp((app) => app.projects)
  const shown = useSection()
  const troubled = useTroubled()
  const list = useRef<HTMLDivElement>(null)
  const project = projects.find(({ id }) => id === shown)
  const Content = sections.find(({ id }) => id === shown)?.Content ?? GeneralSettings

  useEffect(() => list.current?.querySelector<HTMLElement>('[aria-selected="true"]')?.focus(), [])

  return (
    <main className="settings column fill">
      <header className="bar row">
        <h1 className="fill">Settings</h1>
        <Button onClick={() => showPage(null)}>Done</Button>
      </header>
      <Tabs.Root className="settings-body" orientation="vertical" value={shown} onValueChange={openSettings}>
        <Tabs.List
          ref={list}
          className="settings-list column fixed gap-2 scrolls"
          aria-label="Sections"
          activateOnFocus
        >
          {sections.map(({ id, title, icon: Icon }) => (
            <Tabs.Tab
              key={id}
              value={id}
              className="row hoverable"
              title={troubled[id] ? 'Needs your attention' : undefined}
            >
              <Icon />
              {title}
              {troubled[id] && <span className="dot end warn" />}
            </Tabs.Tab>
          ))}
          {projects.length > 0 && (
            <small className="soft" aria-hidden>
              Projects
            </small>
          )}
          {projects.map(({ id, name, path }) => (
            <Tabs.Tab key={id} value={id} className="row hoverable" title={path}>
              <Folder />
              <span className="clip">{name}</span>
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel key={shown} value={shown} className="settings-scroller fill scrolls">
          <Boundary name="This section">{project ? <ProjectSettings project={project} /> : <Content />}</Boundary>
        </Tabs.Panel>
      </Tabs.Root>
    </main>
  )
}
