// The addons' own typings import the browser's xterm, which would declare the whole DOM in the engine.

declare module '@xterm/addon-serialize/lib/addon-serialize.mjs' {
  import type { ITerminalAddon } from '@xterm/headless'
  export const SerializeAddon: new () => ITerminalAddon & { serialize(): string }
}

declare module '@xterm/addon-unicode11/lib/addon-unicode11.mjs' {
  import type { ITerminalAddon } from '@xterm/headless'
  export const Unicode11Addon: new () => ITerminalAddon
}
