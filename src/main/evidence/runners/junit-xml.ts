import type { TestResult } from './runner.ts'

export interface JunitCase extends TestResult {
  /** The names of the `testsuite` elements around it. */
  suites: string[]
  classname: string
}

interface JunitFile {
  /** False for other XML. */
  isJunit: boolean
  /** Every element was closed, in order. */
  whole: boolean
  cases: JunitCase[]
}

const MAX_DEPTH = 100

export async function parseJunit(text: string): Promise<JunitFile> {
  const { Parser } = await import('htmlparser2')
  const found: JunitFile = { isJunit: false, whole: false, cases: [] }
  const open: { tag: string; name: string; file: string | undefined }[] = []
  let test: JunitCase | null = null
  let failure: { summary: string; detail: string } | null = null
  let sound = true
  const stop = () => {
    sound = false
    parser.pause()
  }
  const parser = new Parser(
    {
      onopentag(tag, { name = '', classname = '', file = open.at(-1)?.file, message = '', status, type }) {
        found.isJunit ||= /^testsuites?$/.test(tag)
        if (!found.isJunit || open.length > MAX_DEPTH) return stop()
        if (tag === 'testcase') {
          const suites = open.filter((around) => around.tag === 'testsuite').map((suite) => suite.name)
          const skipped = /^(notrun|disabled|skipped)$/.test(status ?? '')
          test = { suites, classname, name, file: file ?? null, status: skipped ? 'skipped' : 'passed', message: '' }
        } else if (test && open.at(-1)?.tag === 'testcase') {
          if (tag === 'failure' || tag === 'error') failure = { summary: message, detail: '' }
          if (tag === 'skipped' && (test.status !== 'failed' || type === 'todo')) test.status = 'skipped'
        }
        open.push({ tag, name, file })
      },
      ontext(piece) {
        if (failure) failure.detail += piece
      },
      onclosetag(tag, implied) {
        if (!sound || (implied && !text.startsWith('/>', parser.endIndex - 1))) return stop()
        open.pop()
        if (test && failure) {
          const { summary, detail } = failure
          if (test.status !== 'skipped') test.status = 'failed'
          test.message += detail.includes(summary) ? `${detail}\n` : `${summary}\n${detail}\n`
          failure = null
        }
        if (test && tag === 'testcase') {
          found.cases.push(test)
          test = null
        }
      },
    },
    { xmlMode: true },
  )
  // Not `end`, which would close what was left open.
  parser.write(text)
  return { ...found, whole: found.isJunit && sound && open.length === 0 }
}
