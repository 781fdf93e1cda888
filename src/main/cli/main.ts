import { setFlagsFromString } from 'node:v8'
import { runProgram } from './program.ts'

// V8 would keep some 150 MB of garbage in a long turn, and each command's start pays for the size of this process.
setFlagsFromString('--semi-space-growth-factor=1')
setFlagsFromString('--heap-growing-percent=50')

// A reader that leaves early, as `head` does, must not cut a turn off in the middle.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

await runProgram(process.argv.slice(2))
