import { useState } from 'react'
import { useCommand } from '../../state/commands.ts'
import { chooseFolder } from '../../state/folderChoice.ts'
import { showSettings } from '../../state/view.ts'
import { setTheme, useTheme } from '../../ui/theme.ts'
import { Palette } from './Palette.tsx'
import { focusPane } from './panes.ts'
import { ShortcutSheet } from './ShortcutSheet.tsx'
import './commands.css'

/** The commands that belong to no one screen. */
export function Commands() {
  const [open, setOpen] = useState<'palette' | 'sheet' | null>(null)
  const theme = useTheme()
  useCommand('palette', () => setOpen('palette'))
  useCommand('shortcuts', () => setOpen('sheet'))
  useCommand('settings', () => showSettings(true))
  useCommand('folder/open', () => chooseFolder({ create: false }))
  useCommand('focus/next', () => focusPane(1))
  useCommand('focus/previous', () => focusPane(-1))
  useCommand('theme/light', theme === 'light' ? null : () => setTheme('light'))
  useCommand('theme/dark', theme === 'dark' ? null : () => setTheme('dark'))
  useCommand('theme/system', theme === 'system' ? null : () => setTheme('system'))

  const close = () => setOpen(null)
  if (open === 'palette') return <Palette onClose={close} />
  return open === 'sheet' && <ShortcutSheet onClose={close} />
}
