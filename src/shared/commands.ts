export const GROUPS = ['General', 'Threads', 'Conversation', 'View', 'Terminal'] as const

/**
 * `Mod` is Command on macOS and Ctrl elsewhere. `Term` is Command on macOS and Ctrl+Shift elsewhere, where plain Ctrl
 * belongs to the shell. No shortcut has Ctrl+Alt, which desktops take for themselves and Windows uses to type AltGr.
 */
export interface Command {
  group: (typeof GROUPS)[number]
  title: string
  keys: string | null
  /** More keys, which a browser would keep for itself. */
  onDesktop?: string
  /** More keys while the terminal has the keyboard. They win over any other command's. */
  inTerminal?: string
}

const table = {
  palette: { group: 'General', title: 'Command palette', keys: 'Mod+K', inTerminal: 'Term+K' },
  'folder/open': { group: 'General', title: 'Open folder', keys: 'Mod+O' },
  settings: { group: 'General', title: 'Settings', keys: 'Mod+,' },
  shortcuts: { group: 'General', title: 'Keyboard shortcuts', keys: 'Mod+/' },
  'log/show': { group: 'General', title: 'Show the log file', keys: null },

  'thread/new': { group: 'Threads', title: 'New thread', keys: 'Mod+Shift+O', onDesktop: 'Mod+N' },
  overview: { group: 'Threads', title: 'Overview of all threads', keys: 'Mod+Shift+A' },
  'history/search': { group: 'Threads', title: 'Search all threads', keys: 'Mod+Shift+F' },
  'thread/next': { group: 'Threads', title: 'Next thread', keys: 'Alt+ArrowDown' },
  'thread/previous': { group: 'Threads', title: 'Previous thread', keys: 'Alt+ArrowUp' },
  'thread/waiting': { group: 'Threads', title: 'Go to the thread that needs you', keys: 'Mod+Shift+G' },
  'thread/rename': { group: 'Threads', title: 'Rename thread', keys: 'F2' },
  'thread/pin': { group: 'Threads', title: 'Pin or unpin thread', keys: null },
  'thread/archive': { group: 'Threads', title: 'Archive thread', keys: 'Mod+Shift+X' },
  'thread/delete': { group: 'Threads', title: 'Delete thread', keys: null },
  'thread/land': { group: 'Threads', title: 'Bring the work home', keys: 'Mod+Shift+H' },

  'composer/focus': { group: 'Conversation', title: 'Write a message', keys: 'Mod+I', inTerminal: 'Term+I' },
  'composer/plan': { group: 'Conversation', title: 'Turn plan mode on or off', keys: 'Mod+Shift+L' },
  'composer/attach': { group: 'Conversation', title: 'Attach a file', keys: null },
  'approval/focus': { group: 'Conversation', title: 'Answer the open question', keys: 'Mod+Shift+Y' },
  'turn/stop': { group: 'Conversation', title: 'Stop the turn', keys: 'Mod+.' },
  'thread/find': { group: 'Conversation', title: 'Find in thread', keys: 'Mod+F' },

  'sidebar/toggle': { group: 'View', title: 'Show or hide the sidebar', keys: 'Mod+B' },
  'inspector/toggle': { group: 'View', title: 'Show or hide changes', keys: 'Mod+Shift+D' },
  'focus/next': { group: 'View', title: 'Go to the next pane', keys: 'F6' },
  'focus/previous': { group: 'View', title: 'Go to the previous pane', keys: 'Shift+F6' },
  'theme/light': { group: 'View', title: 'Use the light theme', keys: null },
  'theme/dark': { group: 'View', title: 'Use the dark theme', keys: null },
  'theme/system': { group: 'View', title: 'Use the system’s theme', keys: null },

  'terminal/toggle': { group: 'Terminal', title: 'Show or hide the terminal', keys: 'Mod+J', inTerminal: 'Term+J' },
  'terminal/new': { group: 'Terminal', title: 'New terminal', keys: 'Ctrl+Shift+`' },
  'terminal/next': { group: 'Terminal', title: 'Next terminal', keys: null, inTerminal: 'Term+ArrowRight' },
  'terminal/previous': { group: 'Terminal', title: 'Previous terminal', keys: null, inTerminal: 'Term+ArrowLeft' },
  'terminal/find': { group: 'Terminal', title: 'Find in the terminal', keys: null, inTerminal: 'Term+F' },
  'terminal/copy': { group: 'Terminal', title: 'Copy the selection', keys: null, inTerminal: 'Term+C' },
  'terminal/send': {
    group: 'Terminal',
    title: 'Add the selection to the message',
    keys: null,
    inTerminal: 'Term+Enter',
  },
  'terminal/close': { group: 'Terminal', title: 'Close the terminal', keys: null },
} satisfies Record<string, Command>

export type CommandId = keyof typeof table

/** What the palette, the shortcuts and the native menu offer. */
export const commands: Record<CommandId, Command> = table

const isCommand = (name: unknown): name is CommandId => typeof name === 'string' && Object.hasOwn(table, name)

export const commandIds = Object.keys(table).filter(isCommand)

export interface Chord {
  ctrl: boolean
  alt: boolean
  shift: boolean
  meta: boolean
  key: string
}

export function chordOf(keys: string, mac: boolean): Chord {
  const parts = keys
    .replace('Mod', mac ? 'Meta' : 'Ctrl')
    .replace('Term', mac ? 'Meta' : 'Ctrl+Shift')
    .split('+')
  const has = (modifier: string) => parts.includes(modifier)
  return { ctrl: has('Ctrl'), alt: has('Alt'), shift: has('Shift'), meta: has('Meta'), key: parts.at(-1) ?? '' }
}
