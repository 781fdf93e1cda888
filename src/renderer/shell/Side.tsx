import { Dialog } from '@base-ui/react/dialog'
import { BellDot, Command, type LucideIcon, PanelLeft, Search, Settings, SquarePen } from 'lucide-react'
import { type CommandId, commands } from '../../shared/commands.ts'
import { withKeys } from '../ui/keyboard/keyboard.ts'
import { runCommand, useOffered } from '../state/commands.ts'
import icon from '../icon.svg'
import { Sidebar } from '../features/threads/sidebar/Sidebar.tsx'
import { Boundary } from '../ui/Boundary.tsx'
import { IconButton } from '../ui/Button.tsx'
import { stopFloating, useSide } from './sidebar.ts'

function CommandButton({ command, icon: glyph }: { command: CommandId; icon: LucideIcon }) {
  const offered = useOffered((all) => all[command] !== undefined)
  const { title } = commands[command]
  return (
    offered && (
      <IconButton
        icon={glyph}
        label={title}
        title={withKeys(title, command)}
        data-command={command}
        onClick={() => runCommand(command)}
      />
    )
  )
}

export function Side() {
  return (
    <aside className="side" aria-label="Sidebar">
      <div className="side-top row">
        <img src={icon} alt="" />
        <b className="fill">Warrant</b>
        <CommandButton command="palette" icon={Command} />
        <CommandButton command="sidebar/toggle" icon={PanelLeft} />
      </div>
      <Boundary name="The list of threads">
        <Sidebar />
      </Boundary>
    </aside>
  )
}

/** What is left of a hidden sidebar. */
export function Rail() {
  const floating = useSide((side) => side.floating)
  return (
    <>
      <aside className="side side-rail" aria-label="Hidden sidebar">
        <CommandButton command="sidebar/toggle" icon={PanelLeft} />
        <CommandButton command="thread/new" icon={SquarePen} />
        <CommandButton command="history/search" icon={Search} />
        <CommandButton command="palette" icon={Command} />
        <span className="fill" />
        <CommandButton command="thread/waiting" icon={BellDot} />
        <CommandButton command="settings" icon={Settings} />
      </aside>
      <Dialog.Root open={floating} modal={false} onOpenChange={stopFloating}>
        <Dialog.Portal>
          <Dialog.Popup className="side-floating" aria-label="Sidebar">
            <Side />
          </Dialog.Popup>
        </Dialog.Portal>
      </Dialog.Root>
    </>
  )
}
