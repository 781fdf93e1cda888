import { Dialog } from '@base-ui/react/dialog'
import { BellDot, Command, type LucideIcon, PanelLeft, Search, Settings, SquarePen } from 'lucide-react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { type CommandId, commands } from '../../shared/commands.ts'
import { Sidebar } from '../features/threads/Sidebar.tsx'
import icon from '../icon.svg'
import { runCommand, useOffered } from '../state/commands.ts'
import { useView } from '../state/view.ts'
import { IconButton } from '../ui/Button.tsx'
import { Boundary } from '../ui/Status.tsx'

const narrowWindow = matchMedia('(max-width: 879px)')

interface SideState {
  hidden: boolean
  /** Too narrow for three columns, as at 200% zoom. The sidebar then lies over the thread, and only when asked. */
  narrow: boolean
  floating: boolean
}

export const useSide = create(
  persist((): SideState => ({ hidden: false, narrow: narrowWindow.matches, floating: false }), {
    name: 'side',
    partialize: ({ hidden }) => ({ hidden }),
  }),
)

const stopFloating = () => useSide.setState({ floating: false })

export function toggleSidebar(): void {
  useSide.setState(({ narrow, hidden, floating }) => (narrow ? { floating: !floating } : { hidden: !hidden }))
}

narrowWindow.addEventListener('change', ({ matches }) => useSide.setState({ narrow: matches, floating: false }))
useView.subscribe(stopFloating)

function CommandButton({ command, icon: glyph }: { command: CommandId; icon: LucideIcon }) {
  const offered = useOffered((all) => all[command] !== undefined)
  const { title } = commands[command]
  const run = () => runCommand(command)
  return offered && <IconButton icon={glyph} label={title} shortcut={command} data-command={command} onClick={run} />
}

export function Side() {
  return (
    <aside className="side sunken pane" aria-label="Sidebar">
      <div className="side-top row fixed gap-0">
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
      <aside className="side sunken side-rail pane fixed gap-4" aria-label="Hidden sidebar">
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
