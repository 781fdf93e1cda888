import type { CommandId } from '../../../shared/commands.ts'
import type { Theme } from '../../../shared/desktop.ts'
import { runCommand, useOffered } from '../../state/commands.ts'
import { Button } from '../../ui/Button.tsx'
import { Choices } from '../../ui/Choices.tsx'
import { setTheme, useTheme } from '../../ui/theme.ts'
import { Part } from './parts/Part.tsx'
import { Section } from './parts/Section.tsx'
import { CheckAgain } from './setup/CheckAgain.tsx'

const themes: { value: Theme; label: string; detail: string }[] = [
  { value: 'system', label: 'System', detail: 'Follows your desktop.' },
  { value: 'light', label: 'Light', detail: 'Always light.' },
  { value: 'dark', label: 'Dark', detail: 'Always dark.' },
]

const links: { command: CommandId; title: string; hint: string; verb: string }[] = [
  { command: 'shortcuts', title: 'Keyboard', hint: 'Everything frequent has a shortcut.', verb: 'Show shortcuts' },
  {
    command: 'log/show',
    title: 'Log',
    hint: 'What Warrant did, without secrets. Useful in a bug report.',
    verb: 'Show the file',
  },
]

export function GeneralSettings() {
  const offered = useOffered()
  return (
    <Section title="General" hint="How Warrant looks on this machine, and where it keeps its settings.">
      <div className="card">
        <div>
          <Choices legend="Appearance" across options={themes} value={useTheme()} onChange={setTheme} />
        </div>
        {links
          .filter(({ command }) => offered[command])
          .map(({ command, title, hint, verb }) => (
            <Part
              key={command}
              title={title}
              hint={hint}
              action={<Button onClick={() => runCommand(command)}>{verb}</Button>}
            />
          ))}
        <Part
          title="Configuration"
          hint="Models, MCP servers and web search are in config.toml, in Warrant’s home folder. After editing it yourself, have it checked."
          action={<CheckAgain />}
        />
      </div>
    </Section>
  )
}
