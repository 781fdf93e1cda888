/** What the palette, the shortcuts and the menu offer. `Mod` is Command on macOS and Ctrl elsewhere. */
export const commands = {
  palette: { title: 'Command palette', keys: 'Mod+K' },
  shortcuts: { title: 'Keyboard shortcuts', keys: 'Mod+/' },
  settings: { title: 'Settings', keys: 'Mod+,' },
  'folder/open': { title: 'Open folder', keys: 'Mod+O' },
  overview: { title: 'Overview of all threads', keys: 'Mod+Shift+O' },
  'history/search': { title: 'Search all threads', keys: 'Mod+Shift+F' },
  'thread/new': { title: 'New thread', keys: 'Mod+Alt+N' },
  'thread/next': { title: 'Next thread', keys: 'Mod+Alt+ArrowDown' },
  'thread/previous': { title: 'Previous thread', keys: 'Mod+Alt+ArrowUp' },
  'thread/waiting': { title: 'Go to the thread that needs you', keys: 'Mod+Shift+U' },
  'thread/rename': { title: 'Rename thread', keys: 'F2' },
  'thread/pin': { title: 'Pin or unpin thread', keys: null },
  'thread/archive': { title: 'Archive thread', keys: 'Mod+Shift+Backspace' },
  'thread/delete': { title: 'Delete thread', keys: null },
  'thread/land': { title: 'Bring the work home', keys: 'Mod+Shift+H' },
  'thread/find': { title: 'Find in thread', keys: 'Mod+F' },
  'turn/stop': { title: 'Stop the turn', keys: 'Mod+.' },
  'approval/focus': { title: 'Answer the open question', keys: 'Mod+Shift+Y' },
  'composer/focus': { title: 'Write a message', keys: 'Mod+I' },
  'composer/plan': { title: 'Turn plan mode on or off', keys: 'Mod+Shift+L' },
  'composer/attach': { title: 'Attach a file', keys: null },
  'inspector/toggle': { title: 'Show or hide changes', keys: 'Mod+Shift+D' },
  'terminal/toggle': { title: 'Show or hide the terminal', keys: 'Mod+J' },
} as const satisfies Record<string, { title: string; keys: string | null }>

export type CommandId = keyof typeof commands
