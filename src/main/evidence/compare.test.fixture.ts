import { splitChange } from './checks/test-files.ts'

const STATUS = { '+': 'passed', '-': 'failed', '~': 'skipped', '!': 'failed' }

/** "+a -b ~c" is three tests of a.test.js; "+a@b" lies in b.test.js; "!a" is that file failing to load. */
export function run(text) {
  const tests = text
    .split(' ')
    .filter(Boolean)
    .map((word) => {
      const [name, file = 'a'] = word.slice(1).split('@')
      const suite = word[0] === '!' && { name: `${name}.test.js`, file: `${name}.test.js`, suite: true }
      return {
        name,
        file: file.includes('.') ? file : `${file}.test.js`,
        status: STATUS[word[0]],
        message: '',
        ...suite,
      }
    })
  const exitCode = Number(tests.some(({ status }) => status === 'failed'))
  return { id: text, ending: 'finished', exitCode, counted: true, tests, cause: null, tail: '', unread: false }
}

/** Each path has its old text and its present one, or null where it is absent. */
export function changedFiles(files) {
  const state = (text) => (text === null ? 'absent' : { mode: 'file', blob: text })
  return Object.entries(files).map(([path, texts]) => {
    const [old, present] = texts.map((text) => (text === null ? null : Buffer.from(text)))
    return { path, before: state(texts[0]), after: state(texts[1]), old, present, ...splitChange(path, old, present) }
  })
}
