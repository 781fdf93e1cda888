import type { ChildProcess } from 'node:child_process'
import type { Environment } from '../environment.ts'
import type { Pipes } from '../pipes.ts'
import type { Launch, OnOutput, Process } from '../process.ts'
import type { ProcessTable } from './table.ts'

/** How an operating system starts, finds and ends processes. Confining them is the back end's job. */
export interface Platform {
  table: ProcessTable
  temporaryRoot: () => string
  /** Runs a command's text with bash, outside any sandbox. */
  unconfined(text: string, place: Omit<Launch, 'argv'>): Launch
  startCommand(launch: Launch, scratch: { pipes: Pipes; folder: string }, onOutput: OnOutput): Promise<Process>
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
  startReaper(supervisorId: string, folder: string): ChildProcess | null
}
