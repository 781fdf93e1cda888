import { create } from 'zustand'
import type { Params } from '../../../shared/methods.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { Confirm } from '../../ui/Confirm.tsx'
import { counted } from '../../ui/numbers.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { modeWording } from '../access/index.ts'

type Change = Params<'thread/previewMode'>['to']

const useAsking = create<{ to: Change; commands: string[]; answer: (agreed: boolean) => void } | null>(() => null)

/** Asks first if that would end commands. Resolves to whether the change was made. */
export async function changeMode({ id: threadId }: Thread, to: Change): Promise<boolean> {
  const commands = await call('thread/previewMode', { threadId, to })
  if (commands.length > 0) {
    const agreed = await new Promise<boolean>((answer) => useAsking.setState({ to, commands, answer }, true))
    useAsking.setState(null, true)
    if (!agreed) return false
  }
  await ('mode' in to ? call('thread/setMode', { threadId, ...to }) : call('thread/update', { threadId, ...to }))
  return true
}

export function ModeChange() {
  const asking = useAsking()
  if (!asking) return null
  const { to, commands, answer } = asking
  const [mode, them] = ['mode' in to ? modeWording[to.mode].label : 'Plan', commands.length === 1 ? 'it' : 'them']
  return (
    <Confirm
      title={`End ${counted(commands.length, 'running command')}?`}
      verb={`End ${them} and switch`}
      danger
      onConfirm={async () => answer(true)}
      onClose={() => answer(false)}
    >
      <p>
        “{mode}” allows less than {commands.length === 1 ? 'this command has' : 'these commands have'}, so switching
        ends {them} at once.
      </p>
      <ul className="ending-commands">
        {commands.map((command, index) => (
          <li key={index} className="clip">
            <Literal text={command} clip />
          </li>
        ))}
      </ul>
      <p className="soft">To let a command finish what it is writing, cancel and switch later.</p>
    </Confirm>
  )
}
