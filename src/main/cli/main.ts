import { setFlagsFromString } from 'node:v8'
import { CommanderError } from 'commander'
import { messageOf, Refusal, UsageError } from '../../shared/errors.ts'
import { program } from './program.ts'

// V8 would keep some 150 MB of garbage in a long turn, and each command's start pays for the size of this process.
setFlagsFromString('--semi-space-growth-factor=1')
setFlagsFromString('--heap-growing-percent=50')

// A reader that leaves early, as `head` does, must not cut a turn off in the middle.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

try {
  await program.parseAsync()
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2
  } else {
    console.error(error instanceof Refusal || error instanceof UsageError ? `error: ${messageOf(error)}` : error)
    process.exitCode = error instanceof UsageError ? 2 : 1
  }
}
