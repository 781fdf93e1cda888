import type { ChildProcess } from 'node:child_process'
import type { Environment } from '../../config/home.ts'
import type { Launch } from '../backend.ts'
import type { OnOutput, Process } from '../process.ts'
import type { Runtime } from '../runtime.ts'
import { linux } from './linux.ts'
import { macos } from './macos.ts'
import type { ProcessTable } from './table.ts'
import { windows } from './windows.ts'

/** How an operating system starts, finds and ends processes. Confining them is the back end's job. */
export interface Platform {
  table: ProcessTable
  temporaryRoot: () => string
  /** Runs a command's text with bash, outside any sandbox. */
  unconfined(text: string, place: Omit<Launch, 'argv'>): Launch
  startCommand(launch: Launch, runtime: Runtime, onOutput: OnOutput): Promise<Process>
  /** Ends a command and all that it started. */
  endCommand(leader: number, tag: string): Promise<void>
  userShell(environment: Environment): { shell: string; argv: string[] }
  /** The command line that starts a program of the user's. */
  userProgram(argv: string[]): string[]
  endShell(shell: Process): Promise<void>
  /**
   * Starts what cleans up after Warrant, where there can be such a thing. A line of its input, `+ ID` or `- ID`, adds
   * or forgets a process group. The input ends when Warrant does, however that happens. It then removes `folder`, and
   * where the links named `remove-*` in it lead.
   */
  startReaper(runtimeId: string, folder: string): ChildProcess | null
}

export const platform: Platform =
  process.platform === 'win32' ? windows(process.env) : process.platform === 'darwin' ? macos : linux
