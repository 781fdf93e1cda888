import { realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { writtenXml } from './junit-files.ts'
import { parseJunit, type JunitCase } from './junit-xml.ts'
import { cutOff, Excerpt, suiteFailure } from './runner.ts'
import type { EndedCommand, Reader, Report, Runner, TestResult } from './runner.ts'

const MAX_NAMED = 100

/** `reports` finds a report's module. The other patterns are lines of the tool's output. */
const BUILD_TOOLS = [
  {
    name: 'Maven',
    reports: /^(.*?)\/?target\/(?:surefire|failsafe)-reports\/TEST-[^/]+$/,
    ran: /^\[INFO\] Scanning for projects/,
    testing: /^(\[INFO\] )?( T E S T S|No tests to run\.)$/,
    finished: /^\[INFO\] BUILD (SUCCESS|FAILURE)$/,
    unbuilt: /^\[ERROR\] COMPILATION ERROR/,
    incomplete: /^\[ERROR\].* The forked VM terminated without properly saying goodbye/,
    why: cutOff('Maven'),
  },
  {
    name: 'Gradle',
    reports: /^(.*?)\/?build\/test-results\/.*TEST-[^/]+$/,
    ran: /^(> Task :|BUILD (SUCCESSFUL|FAILED) in )/,
    testing: /^> Task \S*:test( |$)/,
    finished: /^BUILD (SUCCESSFUL|FAILED) in /,
    unbuilt: /^> Task \S*:compile\w* FAILED$/,
    incomplete: /^> Task \S*:test UP-TO-DATE$/,
    why: 'Gradle found some tests up to date and did not run them. Add cleanTest to the command.',
  },
]

export const junit: Runner = { reader }

function reader(): Reader {
  const named = new Set<string>()
  const tools = BUILD_TOOLS.map((tool) => ({ ...tool, heard: new Set<string>(), errors: new Excerpt() }))
  return {
    hear(line) {
      for (const tool of tools) {
        for (const sign of ['ran', 'testing', 'finished', 'unbuilt', 'incomplete'] as const)
          if (tool[sign].test(line)) tool.heard.add(sign)
        if (tool.heard.has('unbuilt')) tool.errors.add(line)
      }
      if (!line.includes('.xml')) return
      for (const word of line.split(/[\s'"=]/)) if (word.endsWith('.xml') && named.size < MAX_NAMED) named.add(word)
    },
    async read(ended) {
      const files = await writtenXml(ended, [...named], tools.some(({ heard }) => heard.has('ran')) ? 'modules' : 'any')
      const found: Report[] = []
      for (const { name, reports, heard, errors, why } of tools) {
        for (const file of files) {
          const module = reports.exec(file)?.[1]
          if (module !== undefined) found.push(...(await readFile(ended, name, file, join(ended.root, module))))
        }
        const unfinished = heard.has('ran') && !heard.has('finished') ? cutOff(name) : null
        const tests = heard.has('unbuilt') ? [suiteFailure(null, errors.text)] : []
        if (heard.has('testing') || heard.has('unbuilt') || heard.has('incomplete'))
          found.push({ runner: name, tests, problem: heard.has('incomplete') ? why : unfinished })
      }
      // Any other file is most likely a second report of a runner that was read already.
      if (found.length > 0 || ended.isRecognised) return found
      for (const file of files) found.push(...(await readFile(ended, 'JUnit XML', file, null)))
      return found
    },
  }
}

async function readFile(ended: EndedCommand, runner: string, file: string, module: string | null): Promise<Report[]> {
  const { isJunit, whole, cases } = await parseJunit(await ended.files.text(join(await realpath(ended.written), file)))
  if (!isJunit && module === null) return []
  const problem = whole ? null : `The test report ${file} is cut off or garbled.`
  return [{ runner, tests: cases.map((found) => resultOf(found, module)), problem }]
}

function resultOf({ suites, classname, name, file, status, message }: JunitCase, module: string | null): TestResult {
  const ofClass = ['', 'initializationError', 'executionError', classname].includes(name) && module !== null
  if (ofClass && status === 'failed') return suiteFailure(module, `${classname}\n${message}`)
  // Node's reporter gives every test the class "test", and nests its suites.
  const around = classname === '' || classname === 'test' ? suites : [classname]
  const parts = around.filter((part) => part !== '' && part !== name && part !== file)
  return { name: [...parts, name].join(' > '), file: file ?? module, status, message }
}
