import type { ContextMenuParams, MenuItemConstructorOptions as Item } from 'electron'
import { type CommandId, commandIds, commands, chordOf } from '../../shared/commands.ts'
import { methods } from '../../shared/methods.ts'

const line: Item = { type: 'separator' }

function accelerator(keys: string, mac: boolean): string {
  const { ctrl, alt, shift, meta, key } = chordOf(keys, mac)
  return [ctrl && 'Ctrl', alt && 'Alt', shift && 'Shift', meta && 'Command', key.replace('Arrow', '')]
    .filter(Boolean)
    .join('+')
}

interface Actions {
  run: (command: CommandId) => void
  /** Done here, because the log is wanted most when the page is broken. */
  showLog: () => void
}

/** An item's id is its command's. */
export function applicationMenu(mac: boolean, { run, showLog }: Actions): Item[] {
  function item(id: CommandId): Item {
    const { title, keys, onDesktop } = commands[id]
    const shown = onDesktop ?? keys
    return {
      id,
      label: title,
      enabled: false,
      accelerator: shown ? accelerator(shown, mac) : undefined,
      // The page handles the keys: only it knows when they are the terminal's or an input method's.
      registerAccelerator: false,
      click: () => run(id),
    }
  }
  const group = (name: string) => commandIds.filter((id) => commands[id].group === name).map(item)
  const hiding: Item[] = [{ role: 'services' }, line, { role: 'hide' }, { role: 'hideOthers' }, { role: 'unhide' }]
  const first: Item[] = mac
    ? [
        {
          role: 'appMenu',
          submenu: [{ role: 'about' }, line, item('settings'), line, ...hiding, line, { role: 'quit' }],
        },
        { label: 'File', submenu: [item('folder/open'), line, { role: 'close' }] },
      ]
    : [{ label: '&File', submenu: [item('folder/open'), item('settings'), line, { role: 'quit' }] }]
  const zoom: Item[] = [
    { role: 'zoomIn' },
    // On most layouts the plus takes Shift, which nobody presses to zoom.
    { role: 'zoomIn', accelerator: 'CommandOrControl+=', visible: false },
    { role: 'zoomOut' },
    { role: 'resetZoom' },
  ]
  return [
    ...first,
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: [
        item('palette'),
        line,
        ...group('View'),
        line,
        ...zoom,
        line,
        { role: 'togglefullscreen' },
        { role: 'reload' },
      ],
    },
    { label: '&Thread', submenu: [...group('Threads'), line, ...group('Conversation')] },
    { label: 'Te&rminal', submenu: group('Terminal') },
    ...(mac ? [{ role: 'windowMenu' } as const] : []),
    {
      role: 'help',
      submenu: [item('shortcuts'), { label: commands['log/show'].title, click: showLog }, { role: 'toggleDevTools' }],
    },
  ]
}

type Target = Pick<ContextMenuParams, 'isEditable' | 'selectionText' | 'linkURL' | 'editFlags'>

/** Empty where there is neither text nor a link. */
export function contextMenu(
  { isEditable, selectionText, linkURL: url, editFlags }: Target,
  { openLink, copy }: Record<'openLink' | 'copy', (text: string) => void>,
): Item[] {
  const link: Item[] = [
    { label: 'Open link', click: () => openLink(url) },
    { label: 'Copy link address', click: () => copy(url) },
  ]
  const editing: Item[] = [
    { role: 'undo', enabled: editFlags.canUndo },
    { role: 'redo', enabled: editFlags.canRedo },
    line,
    { role: 'cut', enabled: editFlags.canCut },
    { role: 'copy', enabled: editFlags.canCopy },
    { role: 'paste', enabled: editFlags.canPaste },
    { role: 'selectAll', enabled: editFlags.canSelectAll },
  ]
  if (isEditable) return editing
  return [
    ...(methods['link/open'].params.safeParse({ url }).success ? link : []),
    ...(selectionText ? [{ role: 'copy' } as const] : []),
  ]
}
