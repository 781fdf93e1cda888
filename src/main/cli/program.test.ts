import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { UsageError } from '../../shared/errors.ts'
import { program } from './program.ts'

const exec = program.commands.find((command) => command.name() === 'exec')
exec.configureOutput({ writeErr() {} })
const parse = (args) => program.parseAsync(args, { from: 'user' })

test.for([
  [['--base-url', 'localhost:1'], /http:\/\//],
  [['--max-steps', 'many'], /whole number/],
  [['--check', ' '], /is empty/],
])('exec refuses %j', async ([flags, cause]) => {
  await expect(parse(['exec', ...flags, 'Go.'])).rejects.toThrow(cause)
})

test.for([
  [['nowhere'], /no command or folder "nowhere"/],
  [['exec', 'resume'], /--last/],
  [['exec', '-i', import.meta.filename, 'Go.'], /test.ts is not a PNG/],
  [['exec', '--output-schema', 'gone.json', 'Go.'], /Cannot read gone.json: no such file/],
])('warrant %j is wrong usage', async ([args, cause]) => {
  const error = await parse(args).catch((thrown) => thrown)
  expect([error instanceof UsageError, error.message]).toEqual([true, expect.stringMatching(cause)])
})

test('--help explains every flag that the manual names', () => {
  const manual = readFileSync(new URL('../../../docs/command-line.md', import.meta.url), 'utf8')
  const options = /^\| Option[^]*?\n\n/m.exec(manual)[0]
  const flagsIn = (text) => new Set(text.match(/(?<=[ `])--[a-z-]{2,}/g))
  expect(flagsIn(exec.helpInformation().replace(/ -h, --help.*/, ''))).toEqual(
    flagsIn(options.replaceAll(/ -{3,}/g, '')),
  )
})
