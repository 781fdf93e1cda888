import { linux } from './linux.ts'
import { macos } from './macos.ts'
import type { Platform } from './platform.ts'
import { windows } from './windows.ts'

export const platform: Platform =
  process.platform === 'win32' ? windows(process.env) : process.platform === 'darwin' ? macos : linux
