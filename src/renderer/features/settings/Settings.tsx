import { Tabs } from '@base-ui/react/tabs'
import { BookText, Box, Folder, Globe, HardDrive, type LucideIcon, Plug, Shield, SlidersHorizontal } from 'lucide-react'
import { type ComponentType, useEffect, useRef } from 'react'
import { useApp } from '../../state/appState.ts'
import { showSettings, openSettings, type SectionId, useSection } from '../../state/view.ts'
import { Boundary } from '../../ui/Boundary.tsx'
import { Button } from '../../ui/Button.tsx'
import { GeneralSettings } from './GeneralSettings.tsx'
import { InstructionSettings } from './InstructionSettings.tsx'
import { McpSettings } from './mcp/McpSettings.tsx'
import { ModelSettings } from './ModelSettings.tsx'
import { ProjectSettings } from './ProjectSettings.tsx'
import { SandboxSettings } from './SandboxSettings.tsx'
import { StorageSettings } from './StorageSettings.tsx'
import { WebSettings } from './WebSettings.tsx'
import './settings.css'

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
    <main className="settings">
      <header className="bar row">
        <h1 className="fill">Settings</h1>
        <Button onClick={() => showSettings(false)}>Done</Button>
      </header>
      <Tabs.Root className="settings-body" orientation="vertical" value={shown} onValueChange={openSettings}>
        <Tabs.List ref={list} className="settings-list" aria-label="Sections" activateOnFocus>
          {sections.map(({ id, title, icon: Icon }) => (
            <Tabs.Tab key={id} value={id} className="row" title={troubled[id] ? 'Needs your attention' : undefined}>
              <Icon />
              {title}
              {troubled[id] && <span className="settings-trouble warn" />}
            </Tabs.Tab>
          ))}
          {projects.length > 0 && (
            <small className="soft" aria-hidden>
              Projects
            </small>
          )}
          {projects.map(({ id, name, path }) => (
            <Tabs.Tab key={id} value={id} className="row" title={path}>
              <Folder />
              <span className="clip">{name}</span>
            </Tabs.Tab>
          ))}
        </Tabs.List>
        <Tabs.Panel key={shown} value={shown} className="settings-scroller">
          <Boundary name="This section">{project ? <ProjectSettings project={project} /> : <Content />}</Boundary>
        </Tabs.Panel>
      </Tabs.Root>
    </main>
  )
}
